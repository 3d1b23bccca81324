#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "pytsvm/kernel.hpp"
#include "pytsvm/rows.hpp"
#include "pytsvm/settings.hpp"

namespace pytsvm {

// minimise ½ βᵀ(K + D)β − pᵀβ + Σ ε|β|   subject to   Σβ = sum,  lower ≤ β ≤ upper
struct QP {
  std::vector<double> p;
  std::vector<double> lower;     // may be −∞
  std::vector<double> upper;     // may be +∞
  std::vector<double> diagonal;  // D, not negative
  bool has_bias = true;          // false drops the constraint on Σβ, and the bias is then 0
  double sum = 0;
  std::vector<double> epsilon = {};  // not negative; empty for all 0
  // The second equality of the ν forms, Σ|β| = absolute_sum. As in LIBSVM, a variable that may take
  // either sign then stands for a positive and a negative part, each within its bound. The
  // equality, ε and D count both parts, even where they cancel.
  std::optional<double> absolute_sum = {};
  // The row of each variable, never decreasing; empty for one variable on each row. A row with
  // several variables has the sum of their losses.
  std::vector<Index> rows = {};

  // Throws std::invalid_argument unless the problem is well formed and has a feasible point.
  void check() const;
};

// The model is g(x) = Σ βⱼ k(xⱼ, x) + bias, where xⱼ is the row of variable j.
struct QPResult {
  std::vector<double> beta;
  std::vector<double> values;   // g at each xⱼ; with a radial kernel, some in single precision
  std::vector<double> weights;  // Σ βⱼ xⱼ, for the linear kernel only
  double bias = 0;
  double objective = 0;
  double kkt_violation = 0;
  std::int64_t n_iter = 0;
  Status status = Status::converged;
  // The multiplier of the second equality, which acts as a further ε on every variable. It is the
  // half-width of a ν-SVR's tube, and minus the margin by which LIBSVM divides a ν-SVC's g.
  double tube = 0;
};

// Solves the problem whose K is the kernel matrix of `rows`.
QPResult solve_qp(const Kernel& kernel, const Rows& rows, const QP& problem,
                  const Settings& settings = {});

}  // namespace pytsvm
