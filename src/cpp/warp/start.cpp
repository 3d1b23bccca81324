#include "warp/start.hpp"

#include <algorithm>
#include <cmath>

#include "models/piecewise_linear.hpp"

namespace pytsvm::warp {
namespace {

constexpr int kQuantiles = 32;
constexpr double kTail = 0.005;
// Within these limits no difference of two knots, and no slope, overflows.
constexpr double kLargestKnot = 1e307;
constexpr double kSmallestGap = 1e-290;
// The interquartile range of a normal distribution, in standard deviations.
constexpr double kQuartileRange = 1.349;

// A column's values in order. Its zeros are only counted.
class SortedColumn {
 public:
  SortedColumn(std::vector<double> nonzeros, std::size_t n_rows)
      : nonzeros_(std::move(nonzeros)), n_rows_(n_rows), n_zeros_(n_rows - nonzeros_.size()) {
    std::sort(nonzeros_.begin(), nonzeros_.end());
    n_negative_ = static_cast<std::size_t>(
        std::lower_bound(nonzeros_.begin(), nonzeros_.end(), 0.0) - nonzeros_.begin());
  }

  double quantile(double level) const {
    const auto rank =
        static_cast<std::size_t>(std::lround(level * static_cast<double>(n_rows_ - 1)));
    if (rank < n_negative_) return nonzeros_[rank];
    return rank < n_negative_ + n_zeros_ ? 0.0 : nonzeros_[rank - n_zeros_];
  }

  template <class Function>
  double mean_of(Function function) const {
    const double share = 1 / static_cast<double>(n_rows_);
    double mean = function(0.0) * (share * static_cast<double>(n_zeros_));
    for (const double x : nonzeros_) mean += function(x) * share;
    return mean;
  }

  double share_of(double x) const {
    const auto [first, last] = std::equal_range(nonzeros_.begin(), nonzeros_.end(), x);
    const double count = x == 0 ? static_cast<double>(n_zeros_) : static_cast<double>(last - first);
    return count / static_cast<double>(n_rows_);
  }

 private:
  std::vector<double> nonzeros_;
  std::size_t n_rows_;
  std::size_t n_zeros_;
  std::size_t n_negative_;
};

void place_knots(const SortedColumn& column, Curve& curve) {
  const auto add = [&](double level) {
    const double knot = column.quantile(level);
    if (curve.knots.empty() || knot - curve.knots.back() >= kSmallestGap) {
      curve.knots.push_back(knot);
      curve.levels.push_back(level);
    }
    curve.levels.back() = level;
  };
  add(0);
  add(kTail);
  for (int k = 1; k < kQuantiles; ++k) add(static_cast<double>(k) / kQuantiles);
  add(1 - kTail);
  add(1);
}

double value_at(const Curve& curve, double x) {
  return piecewise_linear(curve.knots.data(), curve.values.data(), curve.knots.size(), x);
}

void compress_tails(const SortedColumn& column, Curve& curve) {
  const double median = column.quantile(0.5);
  const double mean_deviation = column.mean_of([&](double x) { return std::abs(x - median); });
  double spread = (column.quantile(0.75) - column.quantile(0.25)) / kQuartileRange;
  // Quartiles that differ by rounding alone are no measure of spread.
  if (spread <= 1e-12 * std::abs(median) || spread < kSmallestGap) spread = mean_deviation;
  for (const double knot : curve.knots) {
    curve.values.push_back(std::asinh(std::clamp((knot - median) / spread, -1e300, 1e300)));
  }
}

// The standard deviation becomes 1. Where one value fills most of the rows, it becomes that of a
// column of 0 and 2 that is as lopsided, so that a rare value is not a far one.
void standardise(const SortedColumn& column, Curve& curve) {
  const double mean = column.mean_of([&](double x) { return value_at(curve, x); });
  const double variance =
      column.mean_of([&](double x) { return std::pow(value_at(curve, x) - mean, 2); });
  const double share = std::max(0.5, column.share_of(column.quantile(0.5)));
  const double scale = variance > 0 ? std::sqrt(4 * share * (1 - share) / variance) : 0.0;
  for (double& value : curve.values) value *= scale;
}

void pass_through_origin(Curve& curve) {
  const double at_zero = value_at(curve, 0);
  for (double& value : curve.values) value -= at_zero;
  const auto above = std::lower_bound(curve.knots.begin(), curve.knots.end(), 0.0);
  const auto place = above - curve.knots.begin();
  curve.zero = std::min(static_cast<std::size_t>(place), curve.knots.size() - 1);
  if (above == curve.knots.begin() || above == curve.knots.end() || *above == 0) return;
  const double level = curve.levels[curve.zero - 1];
  curve.knots.insert(above, 0.0);
  curve.values.insert(curve.values.begin() + place, 0.0);
  curve.levels.insert(curve.levels.begin() + place, level);
}

Curve starting_curve(const SortedColumn& column) {
  Curve curve;
  place_knots(column, curve);
  if (curve.knots.size() == 1) {
    curve.values = {0};
    return curve;
  }
  compress_tails(column, curve);
  standardise(column, curve);
  pass_through_origin(curve);
  return curve;
}

}  // namespace

std::vector<Curve> starting_curves(const Rows& rows, Team& team) {
  std::vector<std::vector<double>> nonzeros(rows.n_columns);
  for (std::size_t row = 0; row < rows.n_rows; ++row) {
    team.check();
    rows.for_each(row, [&](std::size_t column, double x) {
      if (std::abs(x) < kSmallestGap) return;
      nonzeros[column].push_back(std::clamp(x, -kLargestKnot, kLargestKnot));
    });
  }
  std::vector<Curve> curves(rows.n_columns);
  team.run(rows.n_columns, 200.0 * static_cast<double>(rows.n_stored()),
           [&](std::size_t column, std::size_t) {
             curves[column] = starting_curve({std::move(nonzeros[column]), rows.n_rows});
           });
  return curves;
}

}  // namespace pytsvm::warp
