#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "runtime/buffer.hpp"
#include "solver/dense.hpp"

namespace pytsvm::warp {

// A few hundred warped rows. Those of one unit, such as a group, are side by side.
struct Batch {
  std::size_t n_columns = 0;
  std::vector<double> points;          // a line for each row
  std::vector<double> weights;         // above 0, with a mean of 1
  std::vector<std::size_t> unit_ends;  // the row after each unit
  bool has_classes = false;
  // A line for each output: the numbers, or for a class +1 on its rows and −1 on the others.
  std::vector<double> targets;

  std::size_t n_rows() const { return weights.size(); }
  std::size_t n_outputs() const { return targets.size() / n_rows(); }
};

// The loss of kernel ridge regression on each unit of a batch when it is fitted on all the others.
//
// With M = exp(−distance) + 1 + ridge / weight, A = M⁻¹ and α = Ay, the residuals of a unit g that
// is left out are r_g = (A_gg)⁻¹α_g. If u_g = (A_gg)⁻¹ ∂loss/∂prediction_g, then
//   ∂loss/∂M = (Au)αᵀ − A B A,  where B has the blocks u_g r_gᵀ on its diagonal.
// So the loss and its gradient cost one inverse and one product of that size.
template <class T>
class LeaveOutLoss {
 public:
  // Returns nothing if rounding has left M without an inverse.
  std::optional<double> evaluate(const Batch& batch, double ridge, const Blas& blas, Team& team);

  // The derivatives at the last evaluation.
  T by_point(std::size_t row, std::size_t column) const { return by_points_.row(row)[column]; }
  double by_log_ridge() const { return by_log_ridge_; }

 private:
  // Its lines are whole vectors long.
  struct Matrix : View<T> {
    Matrix() : View<T>{} {}
    void reset_to_zeros(std::size_t height, std::size_t width);
    void assign(const std::vector<double>& lines, std::size_t height, std::size_t width);
    Buffer<T> memory;
  };

  void fill_kernel(const Batch& batch, const Dense<double>& dense);
  bool invert(View<T> matrix, View<T> inverse, const Dense<T>& dense);
  bool invert_units(const Batch& batch, const Dense<T>& dense);
  void solve_units(const Batch& batch, const Matrix& given, Matrix& solved) const;
  double loss_of_classes(const Batch& batch);
  double loss_of_numbers(const Batch& batch);
  void differentiate_by_matrix(const Batch& batch, const Dense<T>& dense);
  void differentiate_by_points(const Batch& batch, const Dense<T>& dense);

  std::vector<double> products_;
  Matrix distances_, kernel_, system_, inverse_, unit_inverses_, scratch_, by_matrix_;  // square
  Matrix targets_, alpha_, residuals_, by_predictions_, u_, a_u_;  // a line for each output
  Matrix points_, by_points_;
  double by_log_ridge_ = 0;
};

}  // namespace pytsvm::warp
