#include "warp/leave_out.hpp"

#include <algorithm>
#include <cmath>

#include "kernel/simd/loops.hpp"
#include "runtime/span.hpp"

namespace pytsvm::warp {
namespace {

// Triangular and symmetric matrices are worked on in strips this high, which halves the work.
constexpr std::size_t kStrip = 64;
// The kernel has no derivative at distance 0, and nearer rows count as equal.
constexpr double kNearest = 1e-5;
constexpr double kLog2E = 1.4426950408889634;
// A prediction p of the target t = ±1 costs log(1 + exp(−kSharpness·t·p)).
constexpr double kSharpness = 3;
// An error e in a standardised target counts as √(e² + kSmoothing²).
constexpr double kSmoothing = 0.05;

template <class T>
void mirror_lower_triangle(View<T> matrix) {
  for (std::size_t i = 0; i < matrix.n_rows; ++i) {
    for (std::size_t j = 0; j < i; ++j) matrix.row(j)[i] = matrix.row(i)[j];
  }
}

// Calls visit(first row, end row) for each unit.
template <class Visit>
void for_each_unit(const Batch& batch, Visit visit) {
  std::size_t first = 0;
  for (const std::size_t end : batch.unit_ends) {
    visit(first, end);
    first = end;
  }
}

}  // namespace

template <class T>
void LeaveOutLoss<T>::Matrix::reset_to_zeros(std::size_t height, std::size_t width) {
  // One vector more keeps the entries of a column from sharing a few lines of the cache.
  const std::size_t length = round_up(width, simd::kNarrow<T>) + simd::kNarrow<T>;
  static_cast<View<T>&>(*this) = {memory.reserve(height * length), height, width, length};
  std::fill_n(this->values, height * length, T{0});
}

template <class T>
void LeaveOutLoss<T>::Matrix::assign(const std::vector<double>& lines, std::size_t height,
                                     std::size_t width) {
  reset_to_zeros(height, width);
  for (std::size_t i = 0; i < height; ++i) {
    for (std::size_t j = 0; j < width; ++j) this->row(i)[j] = static_cast<T>(lines[i * width + j]);
  }
}

template <class T>
std::optional<double> LeaveOutLoss<T>::evaluate(const Batch& batch, double ridge, const Blas& blas,
                                                Team& team) {
  const Dense<T> dense(blas, team);
  const std::size_t n = batch.n_rows();
  fill_kernel(batch, Dense<double>(blas, team));
  system_.reset_to_zeros(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j <= i; ++j) system_.row(i)[j] = kernel_.row(i)[j] + 1;
    system_.row(i)[i] += static_cast<T>(ridge / batch.weights[i]);
  }
  inverse_.reset_to_zeros(n, n);
  if (!invert(system_, inverse_, dense) || !invert_units(batch, dense)) return std::nullopt;

  targets_.assign(batch.targets, batch.n_outputs(), n);
  alpha_.reset_to_zeros(batch.n_outputs(), n);
  dense.gemm(1, targets_, inverse_, alpha_, false);
  solve_units(batch, alpha_, residuals_);
  by_predictions_.reset_to_zeros(batch.n_outputs(), n);
  const double loss = batch.has_classes ? loss_of_classes(batch) : loss_of_numbers(batch);
  if (!std::isfinite(loss)) return std::nullopt;

  differentiate_by_matrix(batch, dense);
  by_log_ridge_ = 0;
  for (std::size_t i = 0; i < n; ++i) {
    by_log_ridge_ += by_matrix_.row(i)[i] * ridge / batch.weights[i];
  }
  differentiate_by_points(batch, dense);
  return loss;
}

// Fills the lower triangles. The products are in double precision, since the square root magnifies
// the rounding of ‖x‖² + ‖z‖² − 2x·z.
template <class T>
void LeaveOutLoss<T>::fill_kernel(const Batch& batch, const Dense<double>& dense) {
  const std::size_t n = batch.n_rows(), width = batch.n_columns;
  products_.assign(n * n, 0.0);
  dense.add_outer(1, {const_cast<double*>(batch.points.data()), n, width, width},
                  {products_.data(), n, n, n});
  std::vector<double> norms(n);
  for (std::size_t i = 0; i < n; ++i) norms[i] = products_[i * n + i];
  distances_.reset_to_zeros(n, n);
  kernel_.reset_to_zeros(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const auto squared = static_cast<T>(norms[i] + norms[j] - 2 * products_[i * n + j]);
      distances_.row(i)[j] = std::sqrt(std::abs(squared));
      kernel_.row(i)[j] = distances_.row(i)[j] * static_cast<T>(-kLog2E);
    }
    simd::loops<T>().exp2(kernel_.row(i), round_up(i + 1, simd::kNarrow<T>));
  }
}

// Spoils `matrix`, of which it reads the lower triangle. `inverse` must hold zeros.
template <class T>
bool LeaveOutLoss<T>::invert(View<T> matrix, View<T> inverse, const Dense<T>& dense) {
  const std::size_t n = matrix.n_rows;
  if (n == 1) {
    *inverse.values = 1 / *matrix.values;
    return *matrix.values > 0;
  }
  if (!dense.factor(matrix)) return false;
  // With matrix = LLᵀ, the scratch becomes the upper triangle X = L⁻ᵀ, and the inverse is XXᵀ.
  scratch_.reset_to_zeros(n, n);
  for (std::size_t i = 0; i < n; ++i) scratch_.row(i)[i] = 1;
  for (std::size_t top = 0; top < n; top += kStrip) {
    const std::size_t height = std::min(kStrip, n - top), rest = n - top;
    dense.solve_rows(matrix.part(top, top, rest, rest), scratch_.part(top, top, height, rest));
    dense.gemm(1, scratch_.part(top, top, height, rest), scratch_.part(0, top, top + height, rest),
               inverse.part(top, 0, height, top + height), false);
  }
  mirror_lower_triangle(inverse);
  return true;
}

template <class T>
bool LeaveOutLoss<T>::invert_units(const Batch& batch, const Dense<T>& dense) {
  unit_inverses_.reset_to_zeros(batch.n_rows(), batch.n_rows());
  bool has_inverses = true;
  for_each_unit(batch, [&](std::size_t first, std::size_t end) {
    const std::size_t size = end - first;
    for (std::size_t i = first; i < end; ++i) {
      std::copy_n(inverse_.row(i) + first, size, system_.row(i) + first);
    }
    has_inverses &= invert(system_.part(first, first, size, size),
                           unit_inverses_.part(first, first, size, size), dense);
  });
  return has_inverses;
}

// solved_g = (A_gg)⁻¹ given_g, for each output.
template <class T>
void LeaveOutLoss<T>::solve_units(const Batch& batch, const Matrix& given, Matrix& solved) const {
  solved.reset_to_zeros(given.n_rows, given.n_columns);
  for (std::size_t output = 0; output < given.n_rows; ++output) {
    for_each_unit(batch, [&](std::size_t first, std::size_t end) {
      for (std::size_t i = first; i < end; ++i) {
        for (std::size_t j = first; j < end; ++j) {
          solved.row(output)[j] += unit_inverses_.row(i)[j] * given.row(output)[i];
        }
      }
    });
  }
}

template <class T>
double LeaveOutLoss<T>::loss_of_classes(const Batch& batch) {
  double loss = 0;
  for (std::size_t output = 0; output < targets_.n_rows; ++output) {
    for (std::size_t i = 0; i < batch.n_rows(); ++i) {
      const double target = targets_.row(output)[i];
      const double odds = std::exp(-kSharpness * target * (target - residuals_.row(output)[i]));
      loss += batch.weights[i] * std::log1p(odds);
      by_predictions_.row(output)[i] =
          static_cast<T>(-batch.weights[i] * kSharpness * target * odds / (1 + odds));
    }
  }
  return loss;
}

// n·log(mean error) is the negative log-likelihood of errors of unknown scale, so that the prior
// weighs as much whether the target is easy or hard to predict.
template <class T>
double LeaveOutLoss<T>::loss_of_numbers(const Batch& batch) {
  const auto n = static_cast<double>(batch.n_rows());
  const T* residuals = residuals_.row(0);
  const auto size = [&](std::size_t i) { return std::hypot(double{residuals[i]}, kSmoothing); };
  double mean = 0;
  for (std::size_t i = 0; i < batch.n_rows(); ++i) mean += batch.weights[i] * size(i) / n;
  for (std::size_t i = 0; i < batch.n_rows(); ++i) {
    by_predictions_.row(0)[i] = static_cast<T>(-batch.weights[i] * residuals[i] / (size(i) * mean));
  }
  return n * std::log(mean);
}

// Fills the lower triangle of the symmetric part of (Au)αᵀ − A B A.
template <class T>
void LeaveOutLoss<T>::differentiate_by_matrix(const Batch& batch, const Dense<T>& dense) {
  const std::size_t n = batch.n_rows(), n_outputs = batch.n_outputs();
  solve_units(batch, by_predictions_, u_);
  a_u_.reset_to_zeros(n_outputs, n);
  dense.gemm(1, u_, inverse_, a_u_, false);

  Matrix& b_a = scratch_;
  b_a.reset_to_zeros(n, n);
  for_each_unit(batch, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      for (std::size_t j = first; j < end; ++j) {
        T b = 0;
        for (std::size_t output = 0; output < n_outputs; ++output) {
          const T *u = u_.row(output), *r = residuals_.row(output);
          b += (u[i] * r[j] + u[j] * r[i]) / 2;
        }
        for (std::size_t k = 0; k < n; ++k) b_a.row(i)[k] += b * inverse_.row(j)[k];
      }
    }
  });

  by_matrix_.reset_to_zeros(n, n);
  for (std::size_t top = 0; top < n; top += kStrip) {
    const std::size_t height = std::min(kStrip, n - top);
    const auto add = [&](T scale, const Matrix& left, const Matrix& right) {
      dense.gemm(scale, left.part(0, top, left.n_rows, height),
                 right.part(0, 0, right.n_rows, top + height),
                 by_matrix_.part(top, 0, height, top + height), true);
    };
    add(-1, inverse_, b_a);
    add(T{0.5}, a_u_, alpha_);
    add(T{0.5}, alpha_, a_u_);
  }
}

// With P = 2·∂loss/∂M·kernel / distance, the derivative by the point xᵢ is Σⱼ Pᵢⱼ(xⱼ − xᵢ).
template <class T>
void LeaveOutLoss<T>::differentiate_by_points(const Batch& batch, const Dense<T>& dense) {
  const std::size_t n = batch.n_rows();
  Matrix& pulls = scratch_;
  pulls.reset_to_zeros(n, n);
  for (std::size_t i = 0; i < n; ++i) {
    const T *by_matrix = by_matrix_.row(i), *kernel = kernel_.row(i);
    const T* distances = distances_.row(i);
    for (std::size_t j = 0; j < i; ++j) {
      const T counted = distances[j] > T(kNearest) ? T{2} : T{0};
      pulls.row(i)[j] = counted * by_matrix[j] * kernel[j] / (distances[j] + T(1e-30));
    }
  }
  mirror_lower_triangle<T>(pulls);
  std::vector<T> totals(n);
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) totals[j] += pulls.row(i)[j];
  }
  for (std::size_t i = 0; i < n; ++i) pulls.row(i)[i] = -totals[i];
  points_.assign(batch.points, n, batch.n_columns);
  by_points_.reset_to_zeros(n, batch.n_columns);
  if (batch.n_columns > 0) dense.gemm(1, pulls, points_, by_points_, true);
}

template class LeaveOutLoss<float>;
template class LeaveOutLoss<double>;

}  // namespace pytsvm::warp
