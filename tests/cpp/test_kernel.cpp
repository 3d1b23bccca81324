#include <doctest/doctest.h>

#include <cmath>
#include <stdexcept>

#include "pytsvm/expansion.hpp"
#include "sample.hpp"

namespace pytsvm::test {
namespace {

// Sizes on both sides of a vector's and a tile's width, where loops have their remainders.
const Shape kShapes[] = {
    {1, 1},       {7, 3},          {64, 16}, {65, 17},          {131, 70},
    {50, 9, 0.3}, {97, 400, 0.02}, {300, 5}, {40, 2100, 0.005}, {110, 330, 0.2}};

std::vector<double> evaluate(const Expansion& expansion, const Rows& x, int n_threads = 1) {
  std::vector<double> out(x.n_rows * expansion.n_outputs());
  expansion.evaluate(x, out.data(), {n_threads, {}});
  return out;
}

}  // namespace

TEST_CASE("kernel_matrix equals the kernel's definition, however the rows are stored") {
  for (const Shape& shape : kShapes) {
    const Sample x(shape, 1);
    const Sample z({shape.n_rows / 2 + 3, shape.n_columns, shape.density}, 2);
    for (const Kernel& kernel : {kLinear, kRbf, kLaplace, kPoly, kSigmoid}) {
      INFO(shape.n_rows, " × ", shape.n_columns, ", kernel ", static_cast<int>(kernel.type));
      const auto expected = reference_kernel(kernel, x, z);
      for (const Rows& left : {x.dense(), x.sparse()}) {
        for (const Rows& right : {z.dense(), z.sparse()}) {
          std::vector<double> matrix(expected.size());
          kernel_matrix(kernel, left, right, matrix.data(), {2, {}});
          CHECK(largest_difference(matrix, expected) < 1e-12);
        }
      }
    }
  }
}

TEST_CASE("an expansion equals its sum, and a value's bits depend on its row alone") {
  for (const Shape& shape : kShapes) {
    for (const Shape& outputs :
         {Shape{shape.n_rows, 1}, {shape.n_rows, 2}, {shape.n_rows, 21, 0.2}}) {
      const Sample z(shape, 1);
      const Sample x({75, shape.n_columns, shape.density}, 2);
      const Sample coef(outputs, 3);
      const std::size_t k = outputs.n_columns;
      const std::vector<double> intercept(k, 0.25);
      for (const Kernel& kernel : {kLinear, kRbf, kLaplace, kPoly, kSigmoid}) {
        INFO(shape.n_rows, " × ", shape.n_columns, " → ", k, ", kernel ",
             static_cast<int>(kernel.type));
        const auto matrix = reference_kernel(kernel, x, z);
        std::vector<double> expected(x.shape.n_rows * k, 0.25);
        for (std::size_t at = 0; at < matrix.size(); ++at) {
          coef.rows().for_each(at % shape.n_rows, [&](std::size_t c, double beta) {
            expected[at / shape.n_rows * k + c] += beta * matrix[at];
          });
        }
        const Expansion expansion(kernel, z.rows(), coef.rows(), intercept.data());
        const auto values = evaluate(expansion, x.dense());
        CHECK(largest_difference(values, expected) < 1e-11);
        CHECK(evaluate(expansion, x.sparse(), 3) == values);
        CHECK(evaluate(expansion, x.rows().slice(74, 75)) ==
              std::vector<double>(values.end() - k, values.end()));
        CHECK(evaluate(expansion, x.rows().slice(5, 5)).empty());
      }
    }
  }
}

TEST_CASE("the Laplace kernel is right for near rows, and exactly 1 for equal ones") {
  for (const Shape& shape : kShapes) {
    const Sample x(shape, 1);
    for (const double step : {0.0, 1e-12, 1e-8, 1e-4, 0.05}) {
      INFO(shape.n_rows, " × ", shape.n_columns, ", step ", step);
      Sample z = x;
      for (double& value : z.values) value *= 1 + step;
      std::vector<double> matrix(shape.n_rows * shape.n_rows);
      kernel_matrix(kLaplace, x.sparse(), z.dense(), matrix.data());
      CHECK(largest_difference(matrix, reference_kernel(kLaplace, x, z)) < 1e-13);
      for (std::size_t i = 0; step == 0 && i < shape.n_rows; ++i) {
        CHECK(matrix[i * (shape.n_rows + 1)] == 1);
      }
    }
  }
}

TEST_CASE("malformed rows and kernels are refused before they are read") {
  const Sample good({20, 6, 0.5});
  Sample bad = good;
  Kernel kernel = kRbf;
  SUBCASE("NaN") { bad.stored[3] = NAN; }
  SUBCASE("a column past the last") { bad.columns.back() = 6; }
  SUBCASE("a negative column") { bad.columns.front() = -1; }
  SUBCASE("offsets that fall") { bad.offsets[4] = bad.offsets[5] + 1; }
  SUBCASE("another number of columns") { bad.shape.n_columns = 7; }
  SUBCASE("a negative gamma") { kernel.gamma = -1; }

  std::vector<double> out(20 * 20);
  CHECK_THROWS_AS(kernel_matrix(kernel, bad.sparse(), good.sparse(), out.data()),
                  std::invalid_argument);
  const Rows coef = Rows::dense(good.weights.data(), 20, 1);
  const double intercept = 0;
  CHECK_THROWS_AS(
      Expansion(kernel, good.sparse(), coef, &intercept).evaluate(bad.sparse(), out.data()),
      std::invalid_argument);
}

}  // namespace pytsvm::test
