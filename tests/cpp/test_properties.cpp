// Problems drawn at random. PYTSVM_SEEDS=N draws N of each kind, for a longer search.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "optimality.hpp"
#include "pytsvm/classifiers.hpp"

namespace pytsvm::test {
namespace {

class Problem {
 public:
  explicit Problem(std::uint64_t seed) : random_(seed), sample_(draw_shape(), seed) {
    const Kernel kernels[] = {kLinear, kRbf, kPoly};
    const Loss losses[] = {Loss::svm, Loss::twin, Loss::least_squares_twin};
    kernel_ = kernels[below(3)];
    kernel_.gamma *= spread(0.5);
    spec_.loss = losses[below(3)];
    spec_.first = {1};
    spec_.second = {0};
    spec_.C = spread(1);
    spec_.ridge = spread(1);
    spec_.has_bias = below(4) > 0;
    settings_.tol = 1e-4 * spread(2);
    settings_.cache_size = below(4) > 0 ? 200 : 0.01;
    settings_.shrinking = below(4) > 0;
    settings_.blas = below(4) > 0 ? system_blas() : nullptr;
    settings_.execution.n_threads = 1 + static_cast<int>(below(3));
  }

  // Repeated rows whose labels may differ, empty rows, and repeated and constant columns.
  void make_degenerate() {
    const std::size_t n = sample_.shape.n_rows, d = sample_.shape.n_columns;
    const std::size_t n_distinct = 1 + below(n), repeated = below(d), constant = below(2 * d);
    for (std::size_t row = 0; row < n; ++row) {
      double* x = &sample_.values[row * d];
      if (row >= n_distinct) std::copy_n(&sample_.values[below(n_distinct) * d], d, x);
      x[repeated] = x[0];
      if (constant < d) x[constant] = 1;
      if (below(10) == 0) std::fill_n(x, d, 0.0);
    }
  }

  // Columns in different units and far from 0, with weights, C and the ridge over many decades.
  void scale_badly() {
    const std::size_t d = sample_.shape.n_columns;
    for (std::size_t column = 0; column < d; ++column) {
      const double unit = spread(kernel_.type == KernelType::poly ? 1 : 3);
      const double offset = below(4) == 0 ? unit * spread(2) : 0;
      for (std::size_t at = column; at < sample_.values.size(); at += d) {
        sample_.values[at] = sample_.values[at] * unit + offset;
      }
    }
    for (double& weight : sample_.weights) weight *= spread(2);
    kernel_.gamma *= kernel_.type == KernelType::rbf ? 1e-3 * spread(3) : 1;
    spec_.C *= spread(3);
    spec_.ridge *= spread(3);
    settings_.max_iter = 20000;
  }

  // Returns whether the solver converged.
  bool solve_and_check() {
    INFO(sample_.shape.n_rows, " × ", sample_.shape.n_columns, ", density ", sample_.shape.density,
         ", kernel ", static_cast<int>(kernel_.type), ", loss ", static_cast<int>(spec_.loss),
         ", C ", spec_.C, ", ridge ", spec_.ridge, ", bias ", spec_.has_bias, ", tol ",
         settings_.tol, ", cache ", settings_.cache_size, ", BLAS ", settings_.blas != nullptr);
    sample_.store_non_zeros();
    const PlaneFit fit = fit_planes(kernel_, sample_.training_set(), {spec_}, settings_).at(0);
    const Optimality optimality(kernel_, sample_);
    if (settings_.max_iter < 0) optimality.check(spec_, fit, settings_.tol);
    optimality.check_honest(spec_, fit, settings_.tol);
    return fit.solution.status == Status::converged;
  }

 private:
  std::size_t below(std::size_t limit) {
    return static_cast<std::size_t>(random_.uniform(0, static_cast<double>(limit)));
  }

  // A factor within so many decades of 1.
  double spread(double decades) { return std::pow(10.0, random_.uniform(-decades, decades)); }

  Shape draw_shape() {
    return {2 + below(150), 1 + below(below(3) > 0 ? 10 : 80), below(3) > 0 ? 1 : 0.2};
  }

  Random random_;
  Sample sample_;
  Kernel kernel_;
  PlaneSpec spec_;
  Settings settings_;
};

// Returns the share of the problems on which the solver converged.
template <class Change>
double check_many(const Change& change) {
  const char* asked = std::getenv("PYTSVM_SEEDS");
  const int n_seeds = asked ? std::atoi(asked) : 300;
  double n_converged = 0;
  for (int seed = 0; seed < n_seeds; ++seed) {
    INFO("seed ", seed);
    Problem problem(seed);
    change(problem);
    n_converged += problem.solve_and_check();
  }
  return n_converged / n_seeds;
}

}  // namespace

TEST_CASE("random problems are solved") {
  CHECK(check_many([](Problem&) {}) == 1);
}

TEST_CASE("random degenerate problems are solved") {
  CHECK(check_many([](Problem& problem) { problem.make_degenerate(); }) == 1);
}

TEST_CASE("random badly scaled problems are mostly solved, and never falsely said to be") {
  CHECK(check_many([](Problem& problem) { problem.scale_badly(); }) > 0.5);
}

}  // namespace pytsvm::test
