#include <doctest/doctest.h>

#include <cstring>

#include "pytsvm/expansion.hpp"
#include "sample.hpp"

namespace pytsvm::test {

TEST_CASE("one row alone has the bits that it has in a batch") {
  // Terms that are packed, too sparse to pack, inverted, fewer than a panel, and more than a chunk.
  const Shape shapes[] = {{7, 3}, {401, 9}, {130, 40, 0.3}, {100, 300, 0.02}, {70, 3000, 0.004}};
  // Under the last, most terms are so far from the centre that differences are taken.
  const Kernel kernels[] = {
      kLinear, kRbf, kPoly, kSigmoid, kLaplace, {KernelType::rbf, 900}, {KernelType::laplace, 30}};
  for (const Shape& shape : shapes) {
    const Sample z(shape);
    Sample x({5, shape.n_columns, shape.density}, 1);
    for (std::size_t f = 0; f < shape.n_columns; ++f) x.values[f] = 1.01 * z.values[f];
    x.store_non_zeros();
    for (const Shape outputs : {Shape{shape.n_rows, 1}, Shape{shape.n_rows, 45, 0.2}}) {
      const Sample coef(outputs, 2);
      const std::size_t width = outputs.n_columns;
      for (const Kernel& kernel : kernels) {
        const Expansion expansion(kernel, z.rows(), coef.rows(), coef.values.data());
        std::vector<double> together(5 * width), alone(5 * width);
        expansion.evaluate(x.dense(), together.data());
        for (std::size_t i = 0; i < 5; ++i) {
          expansion.evaluate((i % 2 ? x.sparse() : x.dense()).slice(i, i + 1), &alone[i * width]);
        }
        CHECK(std::memcmp(alone.data(), together.data(), alone.size() * sizeof(double)) == 0);
      }
    }
  }
}

}  // namespace pytsvm::test
