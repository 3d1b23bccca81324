#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "cells/centres.hpp"
#include "cells/copies.hpp"
#include "cells/partition.hpp"
#include "sample.hpp"

namespace pytsvm::test {
namespace {

// Whole numbers have many ties, and exact distances however the compiler sums them.
Sample on_a_grid(const Shape& shape, std::uint64_t seed) {
  Sample sample(shape, seed);
  for (double& value : sample.values) value = std::round(5 * value);
  sample.store_non_zeros();
  return sample;
}

Index nearest_centre(const double* x, const Sample& centres) {
  const std::size_t n_columns = centres.shape.n_columns;
  std::vector<double> distances(centres.shape.n_rows, 0.0);
  for (std::size_t at = 0; at < centres.values.size(); ++at) {
    distances[at / n_columns] += std::pow(x[at % n_columns] - centres.values[at], 2);
  }
  return static_cast<Index>(std::min_element(distances.begin(), distances.end()) -
                            distances.begin());
}

}  // namespace

TEST_CASE("a row goes to its nearest centre, and a tie to the first") {
  for (const Shape& shape : {Shape{1, 1}, {64, 2}, {65, 3}, {300, 2}, {300, 20, 0.3}}) {
    INFO(shape.n_rows, " × ", shape.n_columns);
    const Sample centres = on_a_grid(shape, 1);
    const Sample x = on_a_grid({1100, shape.n_columns, shape.density}, 2);
    std::vector<Index> expected, found(1100), alone(1100);
    const Router router(centres.dense());
    for (std::size_t row = 0; row < 1100; ++row) {
      expected.push_back(nearest_centre(&x.values[row * shape.n_columns], centres));
      router.route(x.rows().slice(row, row + 1), &alone[row]);
    }
    router.route(x.rows(), found.data(), {3, {}});
    CHECK(found == expected);
    CHECK(alone == expected);
  }
}

TEST_CASE("a partition has the rows that its margins send to each cell") {
  const Sample x({4000, 3});
  const auto centres = find_centres(x.dense(), 400, {3, {}});
  const Router router(Rows::dense(centres.data(), centres.size() / 3, 3));
  const Partition partition = partition_rows(router, x.dense(), x.weights.data(), 0, {3, {}});
  std::vector<Index> serving(3 * 4000);
  serving_cells(router, partition.margins.data(), x.sparse(), serving.data());
  for (Index cell = 0; cell < static_cast<Index>(router.n_cells()); ++cell) {
    std::vector<Index> expected;
    std::size_t n_own = 0;
    for (std::size_t at = 0; at < serving.size(); ++at) {
      if (serving[at] != cell || x.weights[at / 3] == 0) continue;
      expected.push_back(static_cast<Index>(at / 3));
      n_own += at % 3 == 0;
    }
    CHECK(expected.size() == n_own + n_own / 2);
    CHECK(expected == std::vector<Index>(partition.rows.begin() + partition.starts[cell],
                                         partition.rows.begin() + partition.starts[cell + 1]));
  }
}

TEST_CASE("copies of a row are merged into quantiles of their targets") {
  const std::vector<double> x{1, 1, 2, 1, 1};
  const std::vector<Index> labels(5, 0);
  std::vector<double> weights{1, 1, 1, 3, 1}, targets{10, 0, 7, 4, 20};
  merge_copies(Rows::dense(x.data(), 5, 1), labels.data(), weights.data(), targets.data(), 2);
  CHECK(weights == std::vector<double>{2, 4, 1, 0, 0});
  CHECK(targets == std::vector<double>{15, 3, 7, 4, 20});
}

}  // namespace pytsvm::test
