#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "optimality.hpp"
#include "pytsvm/classifiers.hpp"

namespace pytsvm::test {
namespace {

// Boxed, fixed, half-bounded and free multipliers. Some boxes leave out 0.
QP random_problem(std::size_t n, bool has_bias) {
  Random random(n);
  QP problem;
  problem.has_bias = has_bias;
  for (std::size_t i = 0; i < n; ++i) {
    const double lower = random.uniform(-2, 0.1);
    const std::size_t kind = i % 8;
    problem.p.push_back(random.uniform(-1, 1));
    problem.lower.push_back(kind == 0 ? -INFINITY : lower);
    problem.upper.push_back(kind <= 1 ? INFINITY : kind == 2 ? lower : random.uniform(0.1, 2));
    problem.diagonal.push_back(kind <= 1 ? random.uniform(0.5, 2) : 0);
  }
  return problem;
}

std::vector<Index> every_row(std::size_t n) {
  std::vector<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace

TEST_CASE("solve_qp reaches the optimum from rows or from a matrix") {
  for (const Shape& shape : {Shape{2, 1}, {90, 4}, {90, 150, 0.05}}) {
    const Sample sample(shape);
    const std::size_t n = shape.n_rows;
    for (const Kernel& kernel : {kLinear, kRbf, kPoly}) {
      const Optimality optimality(kernel, sample);
      for (const bool has_bias : {true, false}) {
        for (const Blas* blas : {system_blas(), static_cast<const Blas*>(nullptr)}) {
          INFO(n, " × ", shape.n_columns, ", kernel ", static_cast<int>(kernel.type), ", bias ",
               has_bias, ", BLAS ", blas != nullptr);
          const QP problem = random_problem(n, has_bias);
          Settings settings;
          settings.tol = 1e-6;
          settings.blas = blas;
          const auto result = solve_qp(kernel, sample.rows(), problem, settings);
          optimality.check(every_row(n), problem, result, settings.tol);
          optimality.check_weights(every_row(n), result, settings.tol);

          const Rows matrix = Rows::dense(optimality.matrix().data(), n, n);
          optimality.check(every_row(n), problem,
                           solve_qp({KernelType::precomputed}, matrix, problem, settings),
                           settings.tol);
        }
      }
    }
  }
}

TEST_CASE("a solver that stops early says so, and the check of optimality notices") {
  const Sample sample({200, 4});
  const QP problem = random_problem(200, true);
  Settings settings;
  Status expected = Status::iteration_limit;
  SUBCASE("a cap") { settings.max_iter = 3; }
  SUBCASE("a tolerance below the rounding error") {
    settings.tol = 1e-30;
    expected = Status::stalled;
  }
  const auto result = solve_qp(kRbf, sample.rows(), problem, settings);
  CHECK(result.status == expected);
  CHECK(result.kkt_violation > settings.tol);
  const double violation = Optimality(kRbf, sample).violation(every_row(200), problem, result);
  CHECK(violation > settings.tol);
  CHECK(std::isfinite(violation));
}

TEST_CASE("a problem with no minimum is reported") {
  const std::vector<double> zeros(4);
  const QP problem{{1, -1}, {0, -INFINITY}, {INFINITY, 0}, {0, 0}, true};
  CHECK(solve_qp({KernelType::precomputed}, Rows::dense(zeros.data(), 2, 2), problem).status ==
        Status::unbounded);
}

TEST_CASE("a malformed problem is refused") {
  const Sample sample({16, 3});
  QP problem = random_problem(16, true);
  Settings settings;
  Kernel kernel = kRbf;
  SUBCASE("too few entries") { problem = random_problem(15, true); }
  SUBCASE("lengths that differ") { problem.upper.pop_back(); }
  SUBCASE("NaN") { problem.p[0] = NAN; }
  SUBCASE("crossed bounds") { problem.lower[3] = problem.upper[3] + 1; }
  SUBCASE("a negative diagonal") { problem.diagonal[0] = -1; }
  SUBCASE("no point sums to zero") { problem.lower.assign(16, 1), problem.upper.assign(16, 2); }
  SUBCASE("a matrix that is not square") { kernel.type = KernelType::precomputed; }
  SUBCASE("no tolerance") { settings.tol = 0; }
  CHECK_THROWS_AS(solve_qp(kernel, sample.rows(), problem, settings), std::invalid_argument);
}

}  // namespace pytsvm::test
