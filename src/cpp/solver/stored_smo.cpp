#include "solver/stored_smo.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "runtime/require.hpp"

namespace pytsvm {
namespace {

// The steps between two looks for rows at rest.
constexpr std::int64_t kStepsPerLook = 200;
// A part of the rows is solved by itself if it is at most this share of them.
constexpr double kLargestPart = 0.35;
// A part is solved until its violation is this share of the whole's.
constexpr double kPartRatio = 0.1;
// Rows at a bound join a part if they are within this share of the violation from the bias.
constexpr double kReach = 0.3;
// With fewer rows than this, a step costs the same however many there are.
constexpr std::size_t kSmallestSplit = 256;
// Steps go a little further than is asked, which leaves room for their own rounding.
constexpr double kShortOfGoal = 0.95;
// One round lowers the violation by no more than this, which single precision can still resolve.
constexpr double kRoundRatio = 1e-4;
// Problems that need more steps than this for each row are left to the other methods.
constexpr std::int64_t kStepsPerRow = 300;

// One variable for each row, with ε·|β| in the objective. Padding cannot move.
struct Variables {
  explicit Variables(std::size_t size)
      : beta(size), lower(size), upper(size), epsilon(size), ridge(size), residual(size) {}

  std::vector<double> beta, lower, upper, epsilon, ridge, residual;

  void copy(std::size_t to, const Variables& other, std::size_t from) {
    beta[to] = other.beta[from];
    lower[to] = other.lower[from];
    upper[to] = other.upper[from];
    epsilon[to] = other.epsilon[from];
    ridge[to] = other.ridge[from];
    residual[to] = other.residual[from];
  }
};

template <class T>
class StoredSmo {
 public:
  StoredSmo(std::int64_t most_steps, bool shrinking, Team& team)
      : steps_left_(most_steps), shrinking_(shrinking), team_(team) {}

  std::int64_t steps_left() const { return steps_left_; }

  // Takes steps in precision T, and then brings the residuals up to date in double precision.
  // Returns whether it reached its goal.
  bool solve(LazyLines<T>& lines, Variables& variables, double middle, double goal) {
    const std::vector<double> before = variables.beta;
    const bool solved = descend(lines, variables, middle, goal, 0);
    std::vector<double> products(lines.stride(), 0.0);
    add_changes(lines, variables, before, index_range(0, lines.size()), products.data());
    for (std::size_t i = 0; i < lines.size(); ++i) variables.residual[i] -= products[i];
    return solved;
  }

 private:
  // Changes β alone. The residuals, less `middle`, are followed in a copy of precision T.
  bool descend(LazyLines<T>& lines, Variables& variables, double middle, double goal,
               std::size_t depth) {
    const std::size_t stride = lines.stride();
    const Buffer<T> vectors(4 * stride);
    simd::Block<T> block{};
    block.lines = lines.known();
    block.make_line = [](void* owner, std::size_t i) {
      return (*static_cast<LazyLines<T>*>(owner))[i];
    };
    block.owner = &lines;
    block.stride = stride;
    block.diagonal = vectors.data();
    block.residual = vectors.data() + stride;
    block.cannot_rise = vectors.data() + 2 * stride;
    block.cannot_fall = vectors.data() + 3 * stride;
    block.beta = variables.beta.data();
    block.lower = variables.lower.data();
    block.upper = variables.upper.data();
    block.epsilon = variables.epsilon.data();
    block.ridge = variables.ridge.data();
    for (std::size_t i = 0; i < stride; ++i) {
      vectors[i] = static_cast<T>(1 + variables.ridge[i]);
      block.residual[i] = static_cast<T>(variables.residual[i] - middle);
    }
    const auto& loops = simd::loops<T>();
    loops.set_masks(block);

    // With no steps, a look comes at once: at the start, and after each part.
    std::int64_t n_steps = 0;
    while (true) {
      team_.check();
      const auto steps = loops.smo(block, static_cast<T>(goal), std::min(n_steps, steps_left_));
      steps_left_ -= steps.count;
      if (steps.solved || steps.unbounded || steps_left_ == 0) return steps.solved;
      n_steps = kStepsPerLook;
      if (!shrinking_ || lines.size() < kSmallestSplit) continue;
      const Extremes extremes{steps.top, steps.bottom};
      const std::vector<Index> part = rows_not_at_rest(block, extremes);
      if (static_cast<double>(part.size()) > kLargestPart * static_cast<double>(lines.size()))
        continue;
      const double part_goal = std::max(goal * kShortOfGoal, kPartRatio * extremes.violation());
      const std::int64_t left_before = steps_left_;
      const bool solved = solve_part(lines, variables, block, part, part_goal, depth);
      if (!solved || steps_left_ == left_before) return false;
      n_steps = 0;
    }
  }

  static std::vector<Index> rows_not_at_rest(const simd::Block<T>& block,
                                             const Extremes& extremes) {
    const auto low = static_cast<T>(extremes.middle() - kReach * extremes.violation());
    const auto high = static_cast<T>(extremes.middle() + kReach * extremes.violation());
    std::vector<Index> rows(block.stride + 1);
    std::size_t count = 0;
    for (std::size_t i = 0; i < block.stride; ++i) {
      rows[count] = static_cast<Index>(i);
      count += (block.residual[i] + block.cannot_rise[i] >= low) |
               (block.residual[i] + block.cannot_fall[i] <= high);
    }
    rows.resize(count);
    return rows;
  }

  // Solves for some rows alone, on shorter copies of their lines.
  bool solve_part(LazyLines<T>& lines, Variables& variables, const simd::Block<T>& block,
                  const std::vector<Index>& part, double goal, std::size_t depth) {
    if (parts_.size() == depth) parts_.emplace_back();
    LazyLines<T>& short_lines = parts_[depth];
    short_lines.reset(part.size(), [&](std::size_t k, T* out) {
      const T* line = lines[part[k]];
      for (std::size_t l = 0; l < part.size(); ++l) out[l] = line[part[l]];
      std::fill(out + part.size(), out + short_lines.stride(), T(0));
    });
    Variables own(short_lines.stride());
    for (std::size_t k = 0; k < part.size(); ++k) {
      own.copy(k, variables, part[k]);
      own.residual[k] = block.residual[part[k]];
    }
    const std::vector<double> before = own.beta;
    const bool solved = descend(short_lines, own, 0, goal, depth + 1);

    std::vector<double> products(lines.stride(), 0.0);
    add_changes(lines, own, before, part, products.data());
    for (std::size_t i = 0; i < lines.size(); ++i) block.residual[i] -= static_cast<T>(products[i]);
    for (std::size_t k = 0; k < part.size(); ++k) variables.beta[part[k]] = own.beta[k];
    simd::loops<T>().set_masks(block);
    return solved;
  }

  // Adds (K + D)·(β − before), where variable k is on line rows[k].
  static void add_changes(LazyLines<T>& lines, const Variables& variables,
                          const std::vector<double>& before, Indices rows, double* out) {
    std::vector<const T*> changed;
    std::vector<double> changes;
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const double change = variables.beta[k] - before[k];
      if (change == 0) continue;
      changed.push_back(lines[rows[k]]);
      changes.push_back(change);
      out[rows[k]] += variables.ridge[k] * change;
    }
    simd::loops<T>().add_rows(changed.data(), changes.data(), changed.size(), 0, lines.stride(),
                              out);
  }

  std::int64_t steps_left_;
  bool shrinking_;
  Team& team_;
  std::deque<LazyLines<T>> parts_;  // one for each depth, so that its memory is used again
};

// Undoes what SplitQP does to a regression: variable 2i is row i's positive part.
Variables joined(const Iterate& iterate, std::size_t stride) {
  const QP& problem = iterate.problem;
  const std::size_t n_parts = problem.rows.empty() ? 1 : 2;
  Variables variables(stride);
  for (std::size_t i = 0; i < iterate.size() / n_parts; ++i) {
    const std::size_t first = i * n_parts;
    const std::size_t last = first + n_parts - 1;
    variables.beta[i] = iterate.beta[first] + (n_parts == 2 ? iterate.beta[last] : 0);
    variables.lower[i] = problem.lower[last];
    variables.upper[i] = problem.upper[first];
    variables.epsilon[i] = (problem.p[last] - problem.p[first]) / 2;
    variables.ridge[i] = problem.diagonal[first];
    variables.residual[i] = iterate.residual[first] + variables.epsilon[i];
  }
  return variables;
}

void store(const Variables& variables, Iterate& iterate) {
  const QP& problem = iterate.problem;
  for (const Index k : iterate.all) {
    const Index i = problem.rows.empty() ? k : problem.rows[k];
    iterate.beta[k] = std::clamp(variables.beta[i], problem.lower[k], problem.upper[k]);
    iterate.residual[k] = variables.residual[i] + (k % 2 == 0 ? -1 : 1) * variables.epsilon[i];
  }
}

}  // namespace

bool suits_stored_smo(const QP& problem) {
  if (n_sides(problem) != 1 || problem.rows.size() % 2 == 1) return false;
  // A sum is first met by putting any rows at their bounds. Most steps then trade two rows once and
  // for all, and a line that is used once is not worth storing.
  if (problem.sum != 0) return false;
  for (std::size_t k = 0; k < problem.rows.size(); k += 2) {
    const auto row = static_cast<Index>(k / 2);
    const bool are_parts = problem.rows[k] == row && problem.rows[k + 1] == row &&
                           problem.lower[k] == 0 && problem.upper[k + 1] == 0 &&
                           problem.diagonal[k] == 0 && problem.diagonal[k + 1] == 0 &&
                           problem.p[k] < problem.p[k + 1];
    if (!are_parts) return false;
  }
  return true;
}

template <class T>
void run_stored_smo(LazyLines<T>& lines, Iterate& iterate, double tol, bool shrinking, Team& team) {
  const std::int64_t most_steps = std::min(iterate.max_iter - iterate.n_iter,
                                           kStepsPerRow * static_cast<std::int64_t>(lines.size()));
  if (most_steps <= 0) return;
  StoredSmo<T> smo(most_steps, shrinking, team);
  Variables variables = joined(iterate, lines.stride());
  double last = kInfinity;
  while (true) {
    const Extremes extremes = iterate.extremes();
    const double violation = extremes.violation();
    if (violation <= tol || violation >= last) break;
    last = violation;
    const double goal = std::max(kShortOfGoal * tol, violation * kRoundRatio);
    const bool solved = smo.solve(lines, variables, extremes.middle(), goal);
    require(simd::loops<double>().all_finite(variables.residual.data(), lines.size()), kOverflow);
    store(variables, iterate);
    if (!solved) break;
  }
  iterate.n_iter += most_steps - smo.steps_left();
}

template void run_stored_smo(LazyLines<float>&, Iterate&, double, bool, Team&);
template void run_stored_smo(LazyLines<double>&, Iterate&, double, bool, Team&);

}  // namespace pytsvm
