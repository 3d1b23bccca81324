#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "pytsvm/qp.hpp"
#include "runtime/span.hpp"
#include "solver/signs.hpp"

namespace pytsvm {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

// At the optimum the bias lies between these two, so `top` is at most `bottom`.
struct Extremes {
  double top = -kInfinity;    // the largest residual among multipliers that can rise
  double bottom = kInfinity;  // the smallest among those that can fall
  // With two sides, each has a bias of its own. This much is taken from the residuals of side 0 and
  // added to those of side 1, which gives both one middle. `top` and `bottom` are found after that.
  double tube = 0;

  double violation() const { return top > bottom ? top - bottom : 0; }
  double middle() const;
};

// The non-zero entries of a vector.
struct NonZeros {
  std::vector<Index> rows;
  std::vector<double> values;

  void reserve(std::size_t size) {
    rows.reserve(size);
    values.reserve(size);
  }

  void add(Index row, double value) {
    if (value == 0) return;
    rows.push_back(row);
    values.push_back(value);
  }
};

// A feasible point of a QP, on its way to the optimum. The QP is in the form that SplitQP gives.
struct Iterate {
  // Starts from the feasible point that `start`, or zero if that is empty, is moved to.
  // The residual is that of β = 0 until a solver computes it.
  Iterate(const QP& problem, std::vector<double> start, std::int64_t max_iter);

  std::size_t size() const { return beta.size(); }
  bool can_rise(std::size_t i) const { return beta[i] < problem.upper[i]; }
  bool can_fall(std::size_t i) const { return beta[i] > problem.lower[i]; }
  bool is_inside(std::size_t i) const { return can_rise(i) && can_fall(i); }
  bool exhausted() const { return n_iter >= max_iter; }
  NonZeros support() const;
  // If every row has bounds or a curvature of its own, a flat direction is a rounding error.
  bool can_be_unbounded() const;

  Extremes extremes(Indices rows) const;
  Extremes extremes() const { return extremes(all); }
  // The residual that is to be compared with `extremes`.
  double levelled(std::size_t i, const Extremes& extremes) const {
    if (extremes.tube == 0) return residual[i];
    return residual[i] + (side_of(problem, i) == 0 ? -extremes.tube : extremes.tube);
  }
  // The mean residual of those `rows` that are strictly inside their range, or else the midpoint of
  // the interval that they allow.
  double bias(Indices rows) const;
  // Those of `rows` that are on each side.
  std::array<std::vector<Index>, 2> by_side(Indices rows) const;

  // Moves multipliers within their bounds until they have the sums that the problem asks for.
  void restore_sum();
  // Multiplies β by the feasible factor that lowers the objective most. This turns the solution
  // for one C into a good start for another.
  void rescale();

  // Sets the residual of `rows` from `products`, their entries of Kβ.
  void set_residual(Indices rows, const std::vector<double>& products);

  // Where rounding alone keeps multipliers inside their range, moves them to its ends. One such
  // row would put the bias at an end of its interval. Returns the total move.
  double snap_to_bounds();

  QPResult result(Status status);

  const QP& problem;
  std::vector<Index> all;
  std::vector<double> beta;
  std::vector<double> residual;  // p − (K + D)β
  std::int64_t n_iter = 0;
  std::int64_t max_iter;
  double harmless_move = 0;  // a total change of β that the residuals need not follow

 private:
  void restore_sum(Indices rows, double sum);
};

// Whether a row has no bounds and some curvature of its own, so that it is a linear equation.
inline bool is_linear_row(const QP& problem, std::size_t i) {
  return problem.diagonal[i] > 0 && problem.lower[i] == -kInfinity && problem.upper[i] == kInfinity;
}

}  // namespace pytsvm
