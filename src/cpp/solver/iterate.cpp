#include "solver/iterate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernel/simd/loops.hpp"
#include "runtime/require.hpp"

namespace pytsvm {

double Extremes::middle() const {
  if (top == -kInfinity) return bottom == kInfinity ? 0 : bottom;
  return bottom == kInfinity ? top : top / 2 + bottom / 2;
}

Iterate::Iterate(const QP& problem_, std::vector<double> start, std::int64_t max_iter_)
    : problem(problem_),
      all(index_range(0, problem_.p.size())),
      beta(std::move(start)),
      residual(problem_.p),
      max_iter(max_iter_) {
  beta.resize(all.size(), 0.0);
  for (const Index i : all) beta[i] = std::clamp(beta[i], problem.lower[i], problem.upper[i]);
  restore_sum();
}

NonZeros Iterate::support() const {
  NonZeros terms;
  for (const Index i : all) terms.add(i, beta[i]);
  return terms;
}

bool Iterate::can_be_unbounded() const {
  return std::any_of(all.begin(), all.end(), [&](Index i) {
    return problem.diagonal[i] == 0 && std::isinf(problem.upper[i] - problem.lower[i]);
  });
}

Extremes Iterate::extremes(Indices rows) const {
  // Tables in place of branches, which the bounds would make unpredictable.
  constexpr double kUnlessRising[] = {-kInfinity, 0};
  constexpr double kUnlessFalling[] = {kInfinity, 0};
  const auto include = [&](Extremes& found, Index i) {
    found.top = std::max(found.top, residual[i] + kUnlessRising[can_rise(i)]);
    found.bottom = std::min(found.bottom, residual[i] + kUnlessFalling[can_fall(i)]);
  };
  if (!problem.absolute_sum) {
    // With no constraint on the sum, the bias is held at zero.
    Extremes found = problem.has_bias ? Extremes{} : Extremes{0, 0};
    for (const Index i : rows) include(found, i);
    return found;
  }
  Extremes sides[2];
  for (const Index i : rows) include(sides[side_of(problem, i)], i);
  const double tube = sides[0].middle() / 2 - sides[1].middle() / 2;
  return {std::max(sides[0].top - tube, sides[1].top + tube),
          std::min(sides[0].bottom - tube, sides[1].bottom + tube), tube};
}

std::array<std::vector<Index>, 2> Iterate::by_side(Indices rows) const {
  if (!problem.absolute_sum) return {{{rows.begin(), rows.end()}, {}}};
  std::array<std::vector<Index>, 2> sides;
  sides[0].reserve(rows.size());
  for (const Index i : rows) sides[side_of(problem, i)].push_back(i);
  return sides;
}

double Iterate::bias(Indices rows) const {
  if (!problem.has_bias || rows.empty()) return 0;
  double sum = 0;
  std::size_t count = 0;
  for (const Index i : rows) {
    if (!is_inside(i)) continue;
    sum += residual[i];
    ++count;
  }
  if (count > 0) return sum / static_cast<double>(count);
  const Extremes found = extremes(rows);
  return found.middle() + (side_of(problem, rows[0]) == 0 ? found.tube : -found.tube);
}

void Iterate::restore_sum() {
  if (!problem.has_bias) return;
  if (!problem.absolute_sum) return restore_sum(all, problem.sum);
  const auto sides = by_side(all);
  for (const std::size_t side : {0, 1}) restore_sum(sides[side], side_sum(problem, side));
}

void Iterate::restore_sum(Indices rows, double sum) {
  // Rows inside their range take equal shares, so that rows at a bound stay there if they can.
  double excess = -sum;
  double magnitude = std::abs(sum);
  std::size_t n_inside = 0;
  for (const Index i : rows) {
    excess += beta[i];
    magnitude += std::abs(beta[i]);
    n_inside += is_inside(i);
  }
  const auto shift = [&](Index i, double amount) {
    const double moved = std::clamp(beta[i] - amount, problem.lower[i], problem.upper[i]);
    excess -= beta[i] - moved;
    beta[i] = moved;
  };
  const double rounding = 1e-14 * magnitude;
  for (const Index i : rows) {
    if (std::abs(excess) <= rounding) return;
    if (is_inside(i)) shift(i, excess / static_cast<double>(n_inside--));
  }
  for (const bool zeros_too : {false, true}) {
    for (const Index i : rows) {
      if (std::abs(excess) <= rounding) return;
      if (zeros_too || beta[i] != 0) shift(i, excess);
    }
  }
}

void Iterate::rescale() {
  if (problem.sum != 0 || problem.absolute_sum) return;
  double slope = 0;
  double curvature = 0;
  double most = kInfinity;
  for (const Index i : all) {
    if (beta[i] == 0) continue;
    slope += problem.p[i] * beta[i];
    curvature += (problem.p[i] - residual[i]) * beta[i];
    most = std::min(most, (beta[i] > 0 ? problem.upper[i] : problem.lower[i]) / beta[i]);
  }
  const double factor = std::min(slope / curvature, most);
  // A smaller gain does not pay for moving every multiplier off its bound.
  if (!(factor > 1.1 && factor < kInfinity)) return;
  for (const Index i : all) {
    const double bound = beta[i] > 0 ? problem.upper[i] : problem.lower[i];
    beta[i] *= factor;
    if (beta[i] / bound > 1 - 1e-14) beta[i] = bound;
    residual[i] = problem.p[i] - factor * (problem.p[i] - residual[i]);
  }
}

void Iterate::set_residual(Indices rows, const std::vector<double>& products) {
  require(simd::loops<double>().all_finite(products.data(), products.size()), kOverflow);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const Index i = rows[k];
    residual[i] = problem.p[i] - problem.diagonal[i] * beta[i] - products[k];
  }
}

double Iterate::snap_to_bounds() {
  if (!problem.has_bias) return 0;
  double rounding = 0;
  for (const Index i : all) rounding += 1e-13 * std::abs(beta[i]);
  const auto nearest = [&](Index i) {
    const bool is_low = beta[i] - problem.lower[i] < problem.upper[i] - beta[i];
    return is_low ? problem.lower[i] : problem.upper[i];
  };
  const auto is_near = [&](Index i) { return std::abs(beta[i] - nearest(i)) <= rounding; };
  double move = 0;
  for (const auto& side : by_side(all)) {
    if (!std::all_of(side.begin(), side.end(), is_near)) continue;
    for (const Index i : side) {
      move += std::abs(beta[i] - nearest(i));
      beta[i] = nearest(i);
    }
  }
  return move;
}

QPResult Iterate::result(Status status) {
  QPResult out;
  out.beta = beta;
  const double move = snap_to_bounds();
  if (problem.absolute_sum) {
    const auto sides = by_side(all);
    out.bias = bias(sides[0]) / 2 + bias(sides[1]) / 2;
    out.tube = bias(sides[0]) - out.bias;
  } else {
    out.bias = bias(all);
  }
  // Beside huge multipliers, real ones can pass for rounding, and must stay. Some of them went up
  // and some down, so they have fixed both ends of the bias's interval all the same.
  if (move > harmless_move) {
    beta = out.beta;
  } else if (move > 0) {
    out.beta = beta;
  }
  out.values.resize(size());
  for (const Index i : all) {
    out.values[i] = problem.p[i] - residual[i] - problem.diagonal[i] * beta[i] + out.bias;
    out.objective -= beta[i] * (problem.p[i] + residual[i]) / 2;
  }
  require(std::isfinite(out.objective) && std::isfinite(out.bias), kOverflow);
  out.kkt_violation = extremes().violation();
  out.n_iter = n_iter;
  out.status = status;
  return out;
}

}  // namespace pytsvm
