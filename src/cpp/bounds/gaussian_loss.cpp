#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "bounds/gaussian.hpp"
#include "runtime/team.hpp"

namespace pytsvm {
namespace {

constexpr std::size_t kBlock = 1024;
constexpr double kCyclesPerSide = 100;
// The rounding of one row's loss, in units of epsilon, with a wide margin for the C library.
constexpr double kUlpsPerRow = 64;

double normal_cdf(double z) { return 0.5 * std::erfc(-z * std::sqrt(0.5)); }

double row_loss(const Margins& margins, std::size_t row, const Scales& scales, double threshold) {
  const double* margin = margins.values + row * margins.n_sides;
  const double a = scales[0] * margin[0];
  if (margins.n_sides == 1) return normal_cdf(threshold - a);
  const double b = scales[1] * margin[1];
  return 1 - normal_cdf(a - threshold) * normal_cdf(b - threshold) -
         normal_cdf(-a - threshold) * normal_cdf(-b - threshold);
}

}  // namespace

void Margins::check() const {
  if (n_rows == 0) throw std::invalid_argument("there are no margins");
  if (n_sides != 1 && n_sides != 2) {
    throw std::invalid_argument("margins must have one column or two");
  }
  if (!std::all_of(values, values + n_rows * n_sides, [](double x) { return std::isfinite(x); })) {
    throw std::invalid_argument("margins must be finite");
  }
}

double gaussian_loss(const Margins& margins, const Scales& scales, double threshold,
                     const Execution& execution) {
  margins.check();
  for (const double value : {scales[0], scales[1], threshold}) {
    if (!(value >= 0 && std::isfinite(value))) {
      throw std::invalid_argument("scales and threshold must be finite and not negative");
    }
  }
  const auto n = static_cast<double>(margins.n_rows);
  std::vector<double> sums((margins.n_rows + kBlock - 1) / kBlock);
  Team team(execution);
  team.run(sums.size(), kCyclesPerSide * n * static_cast<double>(margins.n_sides),
           [&](std::size_t block, std::size_t) {
             const std::size_t end = std::min(margins.n_rows, (block + 1) * kBlock);
             double sum = 0;
             for (std::size_t row = block * kBlock; row < end; ++row) {
               sum += row_loss(margins, row, scales, threshold);
             }
             sums[block] = sum;
           });
  const double mean = std::accumulate(sums.begin(), sums.end(), 0.0) / n;
  const double ulps = kUlpsPerRow + static_cast<double>(kBlock + sums.size()) * mean;
  return std::min(1.0, mean + ulps * std::numeric_limits<double>::epsilon());
}

}  // namespace pytsvm
