#pragma once

#include <vector>

#include "pytsvm/planes.hpp"
#include "sample.hpp"

namespace pytsvm::test {

// Checks solutions against the optimality conditions, on the reference kernel matrix of a sample.
class Optimality {
 public:
  Optimality(const Kernel& kernel, const Sample& sample);

  const std::vector<double>& matrix() const { return matrix_; }

  // The largest violation of any condition, feasibility included, by multipliers on these rows.
  double violation(const std::vector<Index>& rows, const QP& problem, const QPResult& result) const;

  // Checks that the result is optimal within `tol`, and that what it says of itself is true.
  void check(const std::vector<Index>& rows, const QP& problem, const QPResult& result,
             double tol) const;
  void check(const PlaneSpec& spec, const PlaneFit& fit, double tol) const;

  // For a problem that may be too ill-conditioned to solve: checks that the result is finite and
  // feasible, and optimal within `tol` and the rounding of its sums if it claims to be.
  void check_honest(const PlaneSpec& spec, const PlaneFit& fit, double tol) const;

  // With the linear kernel, checks that the weight vector belongs to the multipliers.
  void check_weights(const std::vector<Index>& rows, const QPResult& result, double tol) const;

 private:
  std::vector<double> values(const std::vector<Index>& rows, const QPResult& result) const;

  Kernel kernel_;
  const Sample& sample_;
  std::vector<double> matrix_;
};

PlaneSpec plane(Loss loss, std::vector<Index> first, std::vector<Index> second, double C = 1,
                double ridge = 1);

}  // namespace pytsvm::test
