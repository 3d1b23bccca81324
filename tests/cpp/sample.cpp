#include "sample.hpp"

#include <doctest/doctest.h>

#include <cmath>

// The reference is most of the tests' work, and shares nothing that a sanitizer could find.
#if defined(__GNUC__)
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined"), noinline))
#else
#define UNSANITIZED
#endif

namespace pytsvm::test {
namespace {

UNSANITIZED double kernel_value(const Kernel& kernel, const double* x, const double* z,
                                std::size_t n_columns) {
  double dot = 0;
  double squared_distance = 0;
  for (std::size_t at = 0; at < n_columns; ++at) {
    dot += x[at] * z[at];
    squared_distance += (x[at] - z[at]) * (x[at] - z[at]);
  }
  switch (kernel.type) {
    case KernelType::rbf:
      return std::exp(-kernel.gamma * squared_distance);
    case KernelType::laplace:
      return std::exp(-kernel.gamma * std::sqrt(squared_distance));
    case KernelType::poly:
      return std::pow(kernel.gamma * dot + kernel.coef0, kernel.degree);
    case KernelType::sigmoid:
      return std::tanh(kernel.gamma * dot + kernel.coef0);
    default:
      return dot;
  }
}

}  // namespace

Sample::Sample(const Shape& asked, std::uint64_t seed) : shape(asked) {
  Random random(seed);
  const double scale = std::sqrt(3 / (shape.density * static_cast<double>(shape.n_columns)));
  for (std::size_t row = 0; row < shape.n_rows; ++row) {
    const auto label = static_cast<Index>(row) % shape.n_classes;
    classes.push_back(label);
    weights.push_back(row % 17 == 16 ? 0 : random.uniform(0.5, 2));
    for (Index column = 0; column < static_cast<Index>(shape.n_columns); ++column) {
      const bool is_stored = random.uniform() < shape.density;
      const double shift = column < 8 && column % shape.n_classes == label ? 1 : 0;
      values.push_back(is_stored ? scale * (random.uniform(-1, 1) + shift) : 0);
    }
  }
  store_non_zeros();
}

void Sample::store_non_zeros() {
  stored.clear();
  columns.clear();
  offsets.assign(1, 0);
  for (std::size_t row = 0; row < shape.n_rows; ++row) {
    for (std::size_t column = 0; column < shape.n_columns; ++column) {
      if (const double value = values[row * shape.n_columns + column]; value != 0) {
        stored.push_back(value);
        columns.push_back(static_cast<Index>(column));
      }
    }
    offsets.push_back(static_cast<std::int64_t>(stored.size()));
  }
}

Rows Sample::dense() const { return Rows::dense(values.data(), shape.n_rows, shape.n_columns); }

Rows Sample::sparse() const {
  return Rows::sparse(stored.data(), offsets.data(), columns.data(), shape.n_rows, shape.n_columns);
}

std::vector<double> reference_kernel(const Kernel& kernel, const Sample& x, const Sample& z) {
  const std::size_t d = x.shape.n_columns;
  std::vector<double> matrix;
  matrix.reserve(x.shape.n_rows * z.shape.n_rows);
  for (std::size_t i = 0; i < x.shape.n_rows; ++i) {
    for (std::size_t j = 0; j < z.shape.n_rows; ++j) {
      matrix.push_back(kernel_value(kernel, &x.values[i * d], &z.values[j * d], d));
    }
  }
  return matrix;
}

double largest_difference(const std::vector<double>& a, const std::vector<double>& b) {
  REQUIRE(a.size() == b.size());
  double largest = 0;
  for (std::size_t at = 0; at < a.size(); ++at) {
    const double difference = std::abs(a[at] - b[at]);
    if (std::isnan(difference)) return INFINITY;
    largest = std::fmax(largest, difference);
  }
  return largest;
}

}  // namespace pytsvm::test
