#include <doctest/doctest.h>

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "kernel/repeated.hpp"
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

enum class Family { epsilon, sum, nu_classes, nu_regression, sparse_twin, two_losses, mixed };

// One of the problems that need ε, another sum, a second equality or two variables on a row.
QP family_problem(Family family, const Sample& sample) {
  const std::size_t n = sample.shape.n_rows;
  Random random(n);
  QP problem;
  const auto add = [&](std::size_t row, double p, double lower, double upper, double diagonal,
                       double epsilon) {
    problem.rows.push_back(static_cast<Index>(row));
    problem.p.push_back(p);
    problem.lower.push_back(lower);
    problem.upper.push_back(upper);
    problem.diagonal.push_back(diagonal);
    problem.epsilon.push_back(epsilon);
  };
  for (std::size_t i = 0; i < n; ++i) {
    const bool is_positive = sample.classes[i] == 1;
    const double cost = random.uniform(0.5, 2);
    const double target = sample.classes[i] + random.uniform(-1, 1);
    if (family == Family::epsilon) add(i, target, -cost, cost, 0, 0.3);
    if (family == Family::sum) add(i, 0, 0, cost, 0, 0);
    if (family == Family::nu_classes)
      add(i, 0, is_positive ? 0 : -cost, is_positive ? cost : 0, 0, 0);
    if (family == Family::nu_regression) add(i, target, -cost, cost, 0, 0);
    if (family == Family::sparse_twin && is_positive) add(i, 0, -INFINITY, INFINITY, 1 / cost, 0.2);
    if (family == Family::sparse_twin && !is_positive) add(i, 1, 0, cost, 0, 0);
    if (family == Family::two_losses || (family == Family::mixed && i % 3 == 0)) {
      add(i, target, -INFINITY, INFINITY, 0.1 / cost, 0);
    }
    if (family == Family::two_losses) add(i, target + 0.1, -cost, 0, 0, 0);
    if (family == Family::mixed && i % 4 > 0) add(i, target, -cost, cost, 0, 0.1);
  }
  const auto size = static_cast<double>(n);
  if (family == Family::sum || family == Family::mixed) problem.sum = 0.3 * size;
  if (family == Family::nu_classes || family == Family::nu_regression) {
    problem.sum = 0.05 * size;
    problem.absolute_sum = 0.4 * size;
  }
  return problem;
}

}  // namespace

TEST_CASE("solve_qp reaches the optimum of regression, one-class and ν problems") {
  for (const Shape& shape : {Shape{40, 3}, {300, 4}, {90, 150, 0.05}}) {
    const Sample sample(shape);
    for (const Kernel& kernel : {kLinear, kRbf, kLaplace}) {
      const Optimality optimality(kernel, sample);
      for (int family = 0; family <= static_cast<int>(Family::mixed); ++family) {
        for (const Blas* blas : {system_blas(), static_cast<const Blas*>(nullptr)}) {
          INFO(shape.n_rows, " rows, kernel ", static_cast<int>(kernel.type), ", family ", family,
               ", BLAS ", blas != nullptr);
          const QP problem = family_problem(static_cast<Family>(family), sample);
          Settings settings;
          settings.tol = shape.n_rows > 200 ? 1e-4 : 1e-7;
          settings.blas = blas;
          const auto result = solve_qp(kernel, sample.rows(), problem, settings);
          optimality.check(problem.rows, problem, result, settings.tol);
          optimality.check_weights(problem.rows, result, settings.tol);
        }
      }
    }
  }
}

TEST_CASE("stored lines and working sets reach the optimum of the same problems") {
  // Enough rows for parts within parts. The small cache has no room for the lines.
  const Sample sample({1000, 3});
  for (const Kernel& kernel : {kRbf, kLaplace}) {
    const Optimality optimality(kernel, sample);
    for (const QP& problem :
         {random_problem(1000, true), family_problem(Family::epsilon, sample)}) {
      for (const double tol : {1e-3, 1e-8}) {
        for (const double cache_size : {200.0, 1.0}) {
          INFO("kernel ", static_cast<int>(kernel.type), ", tol ", tol, ", cache ", cache_size);
          Settings settings;
          settings.tol = tol;
          settings.cache_size = cache_size;
          const auto result = solve_qp(kernel, sample.rows(), problem, settings);
          optimality.check(problem.rows.empty() ? every_row(1000) : problem.rows, problem, result,
                           tol);
          settings.max_iter = 150;
          CHECK(solve_qp(kernel, sample.rows(), problem, settings).n_iter == 150);
        }
      }
    }
  }
}

TEST_CASE("variables on one row ask for each kernel value once") {
  // K[i, j] = 10i + j, with a count of the values that were read.
  struct Counted : SymmetricMatrix<double> {
    std::size_t count = 0;
    void fill(Indices rows, Indices columns, double* out, std::size_t stride) override {
      count += rows.size() * columns.size();
      for (std::size_t r = 0; r < rows.size(); ++r) {
        for (std::size_t c = 0; c < columns.size(); ++c)
          out[r * stride + c] = 10 * rows[r] + columns[c];
      }
    }
    void add(Indices rows, const double* coef, Indices targets, double* out) override {
      count += rows.size() * targets.size();
      for (std::size_t r = 0; r < rows.size(); ++r) {
        for (std::size_t t = 0; t < targets.size(); ++t)
          out[t] += coef[r] * (10 * rows[r] + targets[t]);
      }
    }
    double cycles_per_value() const override { return 1; }
  } counted;
  const std::vector<Index> row_of{1, 1, 2};
  RepeatedMatrix<double> matrix(counted, row_of);
  std::vector<double> block(9), sums(3);
  matrix.fill(every_row(3), every_row(3), block.data(), 3);
  CHECK(block == std::vector<double>{11, 11, 12, 11, 11, 12, 21, 21, 22});
  CHECK(counted.count == 4);
  const double coef[] = {1, 2, -1};
  matrix.add(every_row(3), coef, every_row(3), sums.data());
  CHECK(sums == std::vector<double>{12, 12, 14});
  CHECK(counted.count == 8);
}

TEST_CASE("solve_qp reaches the optimum from rows or from a matrix") {
  for (const Shape& shape : {Shape{2, 1}, {90, 4}, {90, 150, 0.05}}) {
    const Sample sample(shape);
    const std::size_t n = shape.n_rows;
    for (const Kernel& kernel : {kLinear, kRbf, kLaplace, kPoly}) {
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
  SUBCASE("a negative epsilon") { problem.epsilon.assign(16, -1); }
  SUBCASE("too few epsilons") { problem.epsilon.assign(15, 1); }
  SUBCASE("an absolute sum below the sum") { problem.sum = 2, problem.absolute_sum = 1; }
  SUBCASE("a sum without a bias") { problem.sum = 1, problem.has_bias = false; }
  SUBCASE("a row out of range") { problem.rows.assign(16, 16); }
  SUBCASE("rows out of order") { problem.rows = every_row(16), problem.rows[0] = 5; }
  SUBCASE("no tolerance") { settings.tol = 0; }
  CHECK_THROWS_AS(solve_qp(kernel, sample.rows(), problem, settings), std::invalid_argument);
}

}  // namespace pytsvm::test
