#include "solver/subproblem.hpp"

#include <algorithm>
#include <type_traits>

#include "runtime/require.hpp"
#include "solver/active_set.hpp"

namespace pytsvm {
namespace {

// A few milliseconds, between looks at Ctrl-C.
constexpr std::int64_t kStepsPerCall = 8192;
// The steps of one side, before the other has its turn.
constexpr std::int64_t kStepsPerTurn = 8;
// SMO that has taken this many steps for each variable is crawling.
constexpr std::int64_t kCrawlingSteps = 1000;
// An SMO step takes about as long as this many scalar multiplications for each row of its block.
constexpr double kProductsPerStep = 2;

}  // namespace

// A problem with no constraint on the sum gets one more variable, which has no bounds and no
// effect on the objective. It takes up the sum, so that the same pairwise steps apply.
template <class T>
void Subproblem<T>::load_block(const std::vector<Index>& rows) {
  rows_ = rows;
  const std::size_t n = rows.size();
  const std::size_t n_lines = n + (iterate_.problem.has_bias ? 0 : 1);
  stride_ = round_up(n_lines, simd::kNarrow<T>);
  // Lines a power of two apart would compete for the same cache sets.
  if (stride_ % (4 * simd::kWide<T>) == 0) stride_ += simd::kNarrow<T>;
  T* block = block_.reserve(n_lines * stride_);
  lines_ = lines_of(block, n_lines, stride_);
  matrix_.fill(rows, rows, block, stride_);
  for (std::size_t k = 0; k < n_lines; ++k) {
    T* line = block + k * stride_;
    std::fill(line + (k < n ? n : 0), line + stride_, T(0));
    if (k < n) line[k] += static_cast<T>(iterate_.problem.diagonal[rows[k]]);
  }
  if constexpr (sizeof(T) == sizeof(double)) {
    require(simd::loops<T>().all_finite(block, n_lines * stride_), kOverflow);
  }
}

// With two equalities the sides take turns. Side 1 has its own pair of masks after those of side 0,
// and to each side the rows of the other seem fixed.
template <class T>
simd::Steps Subproblem<T>::take_steps(const simd::Block<T>& block, T tol, std::int64_t most) {
  const auto smo = simd::loops<T>().smo;
  if (!iterate_.problem.absolute_sum) return smo(block, tol, most);
  simd::Block<T> sides[] = {block, block};
  sides[1].cannot_rise += 2 * stride_;
  sides[1].cannot_fall += 2 * stride_;
  std::int64_t count = 0;
  bool other_is_solved = false;
  for (std::size_t side = 0;; side = 1 - side) {
    const simd::Steps steps = smo(sides[side], tol, std::min(most - count, kStepsPerTurn));
    count += steps.count;
    const bool solved = other_is_solved && steps.solved && steps.count == 0;
    if (solved || steps.unbounded || count >= most) return {count, solved, steps.unbounded};
    other_is_solved = steps.solved;
  }
}

// Gives the active-set method about as much time as SMO's `n_steps` took. A problem that may have
// no minimum is left to SMO, since long steps along a nearly flat direction would be all rounding.
template <class T>
void Subproblem<T>::help_if_crawling(const simd::Block<double>& block, double tol,
                                     std::int64_t n_steps) {
  if (iterate_.n_iter < kCrawlingSteps * static_cast<std::int64_t>(iterate_.size())) return;
  if (iterate_.can_be_unbounded()) return;
  std::vector<int> sides;
  for (const Index i : rows_) sides.push_back(static_cast<int>(side_of(iterate_.problem, i)));
  if (!iterate_.problem.has_bias) sides.push_back(0);
  const double n_products = kProductsPerStep * static_cast<double>(n_steps * sides.size());
  const std::int64_t n_left = iterate_.max_iter - iterate_.n_iter;
  iterate_.n_iter += run_active_set(block, sides, tol, n_left, n_products, team_);
}

template <class T>
typename Subproblem<T>::Outcome Subproblem<T>::solve(const std::vector<Index>& rows, double tol,
                                                     std::int64_t most_steps) {
  if (rows != rows_) load_block(rows);
  const QP& problem = iterate_.problem;
  const std::size_t n = rows.size();
  std::vector<double> limits(3 * stride_, 0.0);
  double* beta = limits.data();
  double* lower = beta + stride_;
  double* upper = lower + stride_;
  for (std::size_t k = 0; k < n; ++k) {
    beta[k] = iterate_.beta[rows[k]];
    lower[k] = problem.lower[rows[k]];
    upper[k] = problem.upper[rows[k]];
  }
  if (!problem.has_bias) {
    lower[n] = -kInfinity;
    upper[n] = kInfinity;
  }
  T* diagonal = vectors_.reserve(6 * stride_);
  const simd::Block<T> block{lines_.data(),
                             nullptr,
                             nullptr,
                             stride_,
                             diagonal,
                             diagonal + stride_,
                             diagonal + 2 * stride_,
                             diagonal + 3 * stride_,
                             beta,
                             lower,
                             upper,
                             nullptr,
                             nullptr};
  // Only differences of residuals matter, and centred ones lose the least to rounding.
  const Extremes extremes = iterate_.extremes(rows);
  const double middle = extremes.middle();
  for (std::size_t k = 0; k < stride_; ++k) {
    diagonal[k] = k < n ? lines_[k][k] : 0;
    block.residual[k] = static_cast<T>((k < n ? iterate_.levelled(rows[k], extremes) : 0) - middle);
    block.cannot_rise[k] = static_cast<T>(beta[k] < upper[k] ? 0 : -kInfinity);
    block.cannot_fall[k] = static_cast<T>(beta[k] > lower[k] ? 0 : kInfinity);
    if (!problem.absolute_sum) continue;
    block.cannot_rise[2 * stride_ + k] = block.cannot_rise[k];
    block.cannot_fall[2 * stride_ + k] = block.cannot_fall[k];
    const std::size_t other_side = k < n && side_of(problem, rows[k]) == 0 ? 2 * stride_ : 0;
    block.cannot_rise[other_side + k] = static_cast<T>(-kInfinity);
    block.cannot_fall[other_side + k] = static_cast<T>(kInfinity);
  }

  simd::Steps steps{};
  std::int64_t left = std::min(most_steps, iterate_.max_iter - iterate_.n_iter);
  do {
    team_.check();
    steps = take_steps(block, static_cast<T>(tol), std::min(left, kStepsPerCall));
    iterate_.n_iter += steps.count;
    left -= steps.count;
  } while (left > 0 && !steps.solved && !steps.unbounded);
  if constexpr (std::is_same_v<T, double>) {
    if (!steps.solved && !steps.unbounded) help_if_crawling(block, tol, most_steps);
  }

  Outcome outcome{{}, steps.unbounded};
  outcome.changes.reserve(n);
  for (std::size_t k = 0; k < n; ++k) {
    outcome.changes.add(rows[k], beta[k] - iterate_.beta[rows[k]]);
    iterate_.beta[rows[k]] = beta[k];
  }
  return outcome;
}

template <class T>
void Subproblem<T>::update_residuals(const NonZeros& changes) {
  std::vector<const T*> lines;
  lines.reserve(changes.rows.size());
  std::size_t k = 0;
  for (const Index row : changes.rows) {
    while (rows_[k] != row) ++k;
    lines.push_back(block_.data() + k * stride_);
  }
  std::vector<double> products(rows_.size(), 0.0);
  simd::loops<T>().add_rows(lines.data(), changes.values.data(), lines.size(), 0, rows_.size(),
                            products.data());
  for (k = 0; k < rows_.size(); ++k) iterate_.residual[rows_[k]] -= products[k];
}

template class Subproblem<float>;
template class Subproblem<double>;

}  // namespace pytsvm
