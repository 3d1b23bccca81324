#pragma once

#include <cstdint>
#include <vector>

#include "pytsvm/kernel.hpp"
#include "pytsvm/rows.hpp"
#include "pytsvm/settings.hpp"

namespace pytsvm {

// minimise ½ βᵀ(K + D)β − pᵀβ   subject to   Σβ = 0,  lower ≤ β ≤ upper
struct QP {
  std::vector<double> p;
  std::vector<double> lower;     // may be −∞
  std::vector<double> upper;     // may be +∞
  std::vector<double> diagonal;  // D, not negative
  bool has_bias = true;          // false drops the constraint Σβ = 0, and the bias is then 0

  // Throws std::invalid_argument unless the problem is well formed and has a feasible point.
  void check() const;
};

// The model is g(x) = Σ βⱼ k(xⱼ, x) + bias.
struct QPResult {
  std::vector<double> beta;
  std::vector<double> values;   // g on each row; with an RBF kernel, some in single precision
  std::vector<double> weights;  // Σ βⱼ xⱼ, for the linear kernel only
  double bias = 0;
  double objective = 0;
  double kkt_violation = 0;
  std::int64_t n_iter = 0;
  Status status = Status::converged;
};

// Solves the problem whose K is the kernel matrix of `rows`.
QPResult solve_qp(const Kernel& kernel, const Rows& rows, const QP& problem,
                  const Settings& settings = {});

}  // namespace pytsvm
