#pragma once

#include <vector>

#include "solver/dense.hpp"
#include "solver/features.hpp"
#include "solver/iterate.hpp"

namespace pytsvm {

// Solves a QP with the linear kernel in the d + 1 unknowns z = (w, b), at a cost linear in the
// rows.
//
// This is the proximal point method on β. Its step from β⁰ minimises a convex, piecewise quadratic
// function of z, in which each bounded row has the multiplier
//     β(g) = clip(β⁰ + σ·range·(p − g), lower, upper),      g = w·x + b,
// and each linear row has (p − g)/D. Newton's method with an exact line search solves that in a
// few steps, and its Hessian involves only the linear rows and those that are not clipped. A step
// leaves a violation of at most 1/σ, and σ grows.
class Newton {
 public:
  // Every row must be linear, or have finite bounds and D = 0.
  static bool applies(const QP& problem);

  // Sums the linear rows, once for all problems with this D and p on them.
  Newton(const Rows& rows, const std::vector<Index>& subset, const QP& problem, const Blas& blas,
         Team& team);

  QPResult solve(Iterate& iterate, double tol);

 private:
  class Run;

  Team& team_;
  Dense<double> dense_;
  Features features_;
  std::vector<Index> linear_;
  std::vector<Index> bounded_;
  // The part of the objective that is quadratic everywhere: ½zᵀAz − rᵀz. A is whole, not a
  // triangle.
  std::vector<double> quadratic_;
  std::vector<double> linear_term_;
  std::vector<double> last_solution_;
};

}  // namespace pytsvm
