#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "pytsvm/planes.hpp"

namespace pytsvm::test {

// The standard fixes the engine's output but not the distributions', so this makes its own.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }

 private:
  std::mt19937_64 engine_;
};

struct Shape {
  std::size_t n_rows;
  std::size_t n_columns;
  double density = 1;  // below 1 the rows are stored as sparse
  Index n_classes = 2;
};

// Seeded rows of overlapping classes, of squared length about 1, kept both dense and sparse.
struct Sample {
  explicit Sample(const Shape& shape, std::uint64_t seed = 0);

  // Brings the sparse copy up to date with `values`.
  void store_non_zeros();

  Rows dense() const;
  Rows sparse() const;
  Rows rows() const { return shape.density < 1 ? sparse() : dense(); }
  TrainingSet training_set() const { return {rows(), classes.data(), weights.data()}; }

  Shape shape;
  std::vector<Index> classes;
  std::vector<double> weights;  // a few are 0
  std::vector<double> values;
  std::vector<double> stored;
  std::vector<std::int64_t> offsets;
  std::vector<Index> columns;
};

const Kernel kLinear{KernelType::linear};
const Kernel kRbf{KernelType::rbf, 0.7};
const Kernel kLaplace{KernelType::laplace, 0.7};
const Kernel kPoly{KernelType::poly, 0.5, 3, 1.0};
const Kernel kSigmoid{KernelType::sigmoid, 0.2, 3, -0.5};

// The kernel matrix from its definition, with none of the library's loops.
std::vector<double> reference_kernel(const Kernel& kernel, const Sample& x, const Sample& z);

double largest_difference(const std::vector<double>& a, const std::vector<double>& b);

}  // namespace pytsvm::test
