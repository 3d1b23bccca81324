#include <doctest/doctest.h>

#include <cmath>
#include <stdexcept>

#include "bounds/gaussian.hpp"
#include "pytsvm/bounds.hpp"
#include "sample.hpp"

namespace pytsvm::test {
namespace {

double kl(double q, double p) {
  return q * std::log(q / p) + (1 - q) * std::log((1 - q) / (1 - p));
}

double normal_cdf(double x) { return std::erfc(-x / std::sqrt(2.0)) / 2; }

// Mostly positive, with both ends of the range and a tie.
std::vector<double> margin_values(std::size_t n) {
  Random random(n);
  std::vector<double> values{1, -1, 0};
  while (values.size() < n) values.push_back(random.uniform(-0.02, 0.3));
  return values;
}

}  // namespace

TEST_CASE("kl_inverse brackets the root, one value at a time and on arrays") {
  // Enough values to be shared among threads, and no multiple of a vector's width.
  constexpr std::size_t n = 40001;
  Random random(0);
  std::vector<double> q(n), c(n), p(n);
  for (std::size_t i = 0; i < n; ++i) {
    q[i] = random.uniform(1e-6, 0.8);
    c[i] = std::pow(10, random.uniform(-5, 0));
  }
  kl_inverse(q.data(), c.data(), n, p.data(), {3, {}});
  for (std::size_t i = 0; i < n; i += 20) {
    INFO("q ", q[i], ", c ", c[i]);
    for (const double root : {p[i], kl_inverse(q[i], c[i])}) {
      CHECK(kl(q[i], root) > c[i] - 1e-14);
      CHECK(kl(q[i], root - 2e-12) < c[i]);
    }
  }
}

TEST_CASE("kl_inverse at the ends of its range, and past them") {
  CHECK(kl_inverse(1, 0.3) == 1);
  CHECK(kl_inverse(0.3, INFINITY) == 1);
  CHECK(kl_inverse(0.3, 0) == 0.3);
  CHECK(std::abs(kl_inverse(0, 0.3) + std::expm1(-0.3)) < 1e-12);
  for (const double q : {-0.1, 1.1, double{NAN}})
    CHECK_THROWS_AS(kl_inverse(q, 1), std::invalid_argument);
  for (const double c : {-0.1, double{NAN}})
    CHECK_THROWS_AS(kl_inverse(0.5, c), std::invalid_argument);
}

TEST_CASE("gaussian_loss equals its formula, rounded up, on any number of threads") {
  const auto values = margin_values(60002);
  for (const std::size_t n_sides : {1, 2}) {
    const Margins margins{values.data(), values.size() / n_sides, n_sides};
    long double sum = 0;
    for (std::size_t row = 0; row < margins.n_rows; ++row) {
      const double a = 20 * values[row * n_sides];
      const double b = n_sides == 2 ? 7 * values[2 * row + 1] : INFINITY;
      sum += 1 - normal_cdf(a - 1) * normal_cdf(b - 1) - normal_cdf(-a - 1) * normal_cdf(-b - 1);
    }
    const auto expected = static_cast<double>(sum / margins.n_rows);
    const double loss = gaussian_loss(margins, {20, 7}, 1);
    CHECK(loss >= expected);
    CHECK(loss < expected + 1e-9);
    CHECK(gaussian_loss(margins, {20, 7}, 1, {3, {}}) == loss);
  }
}

TEST_CASE("search_scales does as well as a grid") {
  const auto values = margin_values(1000);
  const std::vector<double> thresholds{0, 2};
  constexpr double kConfidence = 8;
  for (const std::size_t n_sides : {1, 2}) {
    const Margins margins{values.data(), values.size() / n_sides, n_sides};
    const std::vector<Divergences> divergences(n_sides, Divergences{{0, 0, 0.5}});
    const auto choices = search_scales(margins, divergences, kConfidence, thresholds, {2, {}});
    REQUIRE(choices.size() == thresholds.size());
    for (std::size_t at = 0; at < thresholds.size(); ++at) {
      const auto bound = [&](const Scales& u) {
        const double nats = (u[0] * u[0] + (n_sides == 2 ? u[1] * u[1] : 0)) / 2 + kConfidence;
        return kl_inverse(gaussian_loss(margins, u, thresholds[at]),
                          nats / static_cast<double>(margins.n_rows));
      };
      const double found = bound(choices[at].scales);
      for (double u = 0.5; u < 100; u *= 1.3) CHECK(found <= bound({u, u}) + 1e-3);
    }
  }
}

}  // namespace pytsvm::test
