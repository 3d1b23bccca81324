#include <doctest/doctest.h>

#include <cmath>
#include <random>
#include <stdexcept>
#include <vector>

#include "pytsvm/classifiers.hpp"
#include "warp/batches.hpp"

namespace pytsvm::test {
namespace {

using warp::Batch;
using warp::Batches;
using warp::Family;
using warp::LeaveOutLoss;

constexpr std::size_t kColumns = 5;

// Columns that are normal, skewed, mostly zero, binary and constant, with unequal weights.
struct WarpSample {
  WarpSample(std::size_t n_rows, int n_classes, std::size_t unit_rows) {
    std::mt19937_64 random(n_rows);
    std::normal_distribution<double> normal;
    for (std::size_t i = 0; i < n_rows; ++i) {
      const double first = normal(random), signal = first + normal(random);
      const double rare = normal(random);
      values.insert(values.end(), {first, std::exp(normal(random)), rare > 0.5 ? -rare : 0.0,
                                   normal(random) > 0 ? 1.0 : 0.0, 7.0});
      const double label = std::fmod(std::floor(signal + 100), std::max(n_classes, 1));
      table.targets.push_back(n_classes > 0 ? label : signal);
      table.weights.push_back(std::exp(normal(random)));
      table.units.push_back(static_cast<Index>(i % (n_rows / unit_rows)));
    }
    table.rows = Rows::dense(values.data(), n_rows, kColumns);
    table.has_classes = n_classes > 0;
    table.sources = {0, 1, 2, 2, 4};
  }

  std::vector<double> values;
  warp::Table table;
};

// Solves the system whose last column is its right side, by Gauss and Jordan's elimination.
std::vector<double> solved(std::vector<std::vector<double>> system) {
  const std::size_t n = system.size();
  for (std::size_t pivot = 0; pivot < n; ++pivot) {
    for (std::size_t i = 0; i < n; ++i) {
      const double factor = i == pivot ? 0 : system[i][pivot] / system[pivot][pivot];
      for (std::size_t j = pivot; j <= n; ++j) system[i][j] -= factor * system[pivot][j];
    }
  }
  std::vector<double> solution;
  for (std::size_t i = 0; i < n; ++i) solution.push_back(system[i][n] / system[i][i]);
  return solution;
}

// What ridge regression predicts for one row, when it is fitted on the rows outside [first, end).
double refitted(const Batch& batch, double ridge, std::size_t row, std::size_t first,
                std::size_t end) {
  const auto kernel = [&](std::size_t i, std::size_t j) {
    const double* points = batch.points.data();
    return 1 + std::exp(-std::hypot(points[2 * i] - points[2 * j],
                                    points[2 * i + 1] - points[2 * j + 1]));
  };
  std::vector<std::size_t> others;
  for (std::size_t i = 0; i < batch.n_rows(); ++i) {
    if (i < first || i >= end) others.push_back(i);
  }
  std::vector<std::vector<double>> system;
  for (const std::size_t i : others) {
    system.emplace_back();
    for (const std::size_t j : others) {
      system.back().push_back(kernel(i, j) + (i == j ? ridge / batch.weights[i] : 0));
    }
    system.back().push_back(batch.targets[i]);
  }
  const std::vector<double> alpha = solved(system);
  double prediction = 0;
  for (std::size_t k = 0; k < others.size(); ++k) prediction += alpha[k] * kernel(row, others[k]);
  return prediction;
}

TEST_CASE("the warp's loss is that of models which are refitted without each unit") {
  if (system_blas() == nullptr) return;
  Team team(Execution{});
  for (const bool has_classes : {false, true}) {
    Batch batch{2, {}, {}, {1, 2, 5, 6, 10, 12}, has_classes, {}};
    for (int i = 0; i < 12; ++i) {
      batch.points.insert(batch.points.end(), {std::sin(i), std::cos(3 * i)});
      batch.weights.push_back(i % 2 == 0 ? 0.5 : 1.5);
      batch.targets.push_back(has_classes ? (i % 3 == 0 ? 1 : -1) : std::sin(2 * i));
    }
    double sum = 0;
    std::size_t first = 0;
    for (const std::size_t end : batch.unit_ends) {
      for (std::size_t i = first; i < end; ++i) {
        const double prediction = refitted(batch, 0.2, i, first, end), target = batch.targets[i];
        sum += batch.weights[i] * (has_classes ? std::log1p(std::exp(-3 * target * prediction))
                                               : std::hypot(target - prediction, 0.05));
      }
      first = end;
    }
    const double loss = LeaveOutLoss<double>().evaluate(batch, 0.2, *system_blas(), team).value();
    CHECK(loss == doctest::Approx(has_classes ? sum : 12 * std::log(sum / 12)).epsilon(1e-10));
  }
}

TEST_CASE("the warp's gradient agrees with finite differences, in single precision too") {
  if (system_blas() == nullptr) return;
  Team team(Execution{});
  for (const int n_classes : {0, 2, 4}) {
    for (const std::size_t unit_rows : {1, 7}) {
      CAPTURE(n_classes);
      CAPTURE(unit_rows);
      const WarpSample sample(210, n_classes, unit_rows);
      const Family family(sample.table, team);
      // More rows than two strips hold.
      Batches<double> exact(sample.table, family, 140, 1);
      Batches<float> fast(sample.table, family, 140, 1);
      exact.draw_at_random();
      fast.draw_at_random();
      // The last parameter is the logarithm of the ridge.
      std::vector<double> parameters;
      for (std::size_t i = 0; i < family.size(); ++i) parameters.push_back(0.3 * std::sin(i));
      parameters.push_back(-2);
      const auto loss = [&](auto& batches, const std::vector<double>& at) {
        return batches.evaluate(family.values(at), std::exp(at.back()), *system_blas(), team)
            .value();
      };
      const auto gradient = [&](auto& batches) {
        loss(batches, parameters);
        std::vector<double> found = family.chain(family.values(parameters), batches.by_values());
        found.push_back(batches.by_log_ridge());
        return found;
      };
      const std::vector<double> of_exact = gradient(exact), of_fast = gradient(fast);
      // The first and the last few are of every kind, so only a part of the rest is checked.
      for (std::size_t from_end = 1; from_end <= parameters.size(); ++from_end) {
        const std::size_t i = parameters.size() - from_end;
        CAPTURE(i);
        CHECK(of_fast[i] == doctest::Approx(of_exact[i]).epsilon(2e-3));
        if (i > 4 && from_end > 6 && i % 11 != 0) continue;
        std::vector<double> above = parameters, below = parameters;
        above[i] += 1e-4;
        below[i] -= 1e-4;
        const double slope = (loss(exact, above) - loss(exact, below)) / 2e-4;
        CHECK(of_exact[i] == doctest::Approx(slope).epsilon(1e-5));
      }
    }
  }
}

TEST_CASE("a warp depends on the seed, and not on the threads") {
  if (system_blas() == nullptr) return;
  const WarpSample sample(280, 0, 1);
  Settings settings;
  settings.blas = system_blas();
  const std::vector<warp::Curve> alone = warp::learn(sample.table, 3, settings);
  CHECK(warp::learn(sample.table, 4, settings)[0].values != alone[0].values);
  settings.execution.n_threads = 3;
  const std::vector<warp::Curve> together = warp::learn(sample.table, 3, settings);
  for (std::size_t j = 0; j < kColumns; ++j) CHECK(together[j].values == alone[j].values);
}

TEST_CASE("a table that does not agree with itself is refused") {
  WarpSample sample(10, 0, 1);
  sample.table.sources.back() = kColumns;
  CHECK_THROWS_WITH_AS(warp::learn(sample.table, 0, {}), "a source is out of range",
                       std::invalid_argument);
  sample.table.weights.pop_back();
  CHECK_THROWS_AS(warp::learn(sample.table, 0, {}), std::invalid_argument);
}

}  // namespace
}  // namespace pytsvm::test
