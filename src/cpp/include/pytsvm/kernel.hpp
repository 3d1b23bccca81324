#pragma once

#include <string>
#include <vector>

#include "pytsvm/rows.hpp"
#include "pytsvm/settings.hpp"

namespace pytsvm {

enum class KernelType {
  linear,       // x·z
  rbf,          // exp(−gamma·‖x − z‖²)
  poly,         // (gamma·x·z + coef0)^degree
  sigmoid,      // tanh(gamma·x·z + coef0)
  laplace,      // exp(−gamma·‖x − z‖), with the Euclidean distance
  precomputed,  // the training rows are themselves the square kernel matrix
};

struct Kernel {
  KernelType type = KernelType::rbf;
  double gamma = 1.0;
  int degree = 3;
  double coef0 = 0.0;

  // Whether it is a function of ‖x − z‖. Its values are then between 0 and 1, and k(x, x) = 1.
  bool is_radial() const { return type == KernelType::rbf || type == KernelType::laplace; }

  // Throws std::invalid_argument for a parameter out of range.
  void check() const;
};

// Writes k(xᵢ, zⱼ) to out[i * z.n_rows + j].
void kernel_matrix(const Kernel& kernel, const Rows& x, const Rows& z, double* out,
                   const Execution& execution = {});

// The instruction sets that this build and this CPU share, the fastest last.
std::vector<std::string> simd_paths();

// The one in use: the fastest, unless the environment variable PYTSVM_SIMD names another.
std::string simd_path();

}  // namespace pytsvm
