#include "warp/family.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/require.hpp"

namespace pytsvm::warp {
namespace {

// The scales of the priors. Their tails are heavy, so that most slopes stay near the start, while a
// useless column can vanish and a few slopes can make a step.
constexpr double kTableScale = 3;
constexpr double kSourceScale = 0.35;
constexpr double kColumnScale = 0.35;
constexpr double kCoarseScale = 0.3;
constexpr double kFineScale = 0.4;
constexpr double kCoarsePieces = 4;
constexpr double kFinePieces = 32;
constexpr std::size_t kNone = std::numeric_limits<std::size_t>::max();

// What makes the mean squared distance between two rows 1.
double unit_scale(const std::vector<double>& variances) {
  const double total = std::accumulate(variances.begin(), variances.end(), 0.0);
  return total > 0 ? 1 / std::sqrt(2 * total) : 1.0;
}

}  // namespace

Family::Family(const Table& table, Team& team) : curves_(starting_curves(table.rows, team)) {
  first_knots_ = {0};
  for (const Curve& curve : curves_) {
    first_knots_.push_back(first_knots_.back() + curve.knots.size());
  }
  require(first_knots_.back() < std::numeric_limits<std::uint32_t>::max(), "too many columns");
  place_entries(table.rows, team);
  assign_parameters(table);
  const double scale = unit_scale(variances(values(std::vector<double>(size()))));
  for (Rise& rise : rises_) rise.start *= scale;
}

void Family::place_entries(const Rows& rows, Team& team) {
  row_starts_ = {0};
  for (std::size_t row = 0; row < rows.n_rows; ++row) {
    team.check();
    rows.for_each(row, [&](std::size_t column, double x) {
      const std::vector<double>& knots = curves_[column].knots;
      if (x == 0 || knots.size() == 1) return;
      const auto below = std::upper_bound(knots.begin() + 1, knots.end() - 1, x) - 1;
      const double fraction = std::clamp((x - below[0]) / (below[1] - below[0]), 0.0, 1.0);
      const auto knot = first_knots_[column] + static_cast<std::size_t>(below - knots.begin());
      entries_.push_back({static_cast<Index>(column), static_cast<std::uint32_t>(knot),
                          static_cast<float>(fraction)});
    });
    row_starts_.push_back(entries_.size());
  }
}

std::size_t Family::new_parameter(double scale) {
  scales_.push_back(scale);
  return scales_.size() - 1;
}

std::vector<double> Family::prior_gradient(const std::vector<double>& parameters) const {
  std::vector<double> gradient(size());
  for (std::size_t i = 0; i < size(); ++i) {
    gradient[i] = 2 * parameters[i] / (scales_[i] * scales_[i] + parameters[i] * parameters[i]);
  }
  return gradient;
}

void Family::assign_parameters(const Table& table) {
  rises_.resize(first_knots_.back());
  const std::size_t of_table = new_parameter(kTableScale);
  std::vector<std::size_t> of_sources(curves_.size(), kNone);
  for (std::size_t column = 0; column < curves_.size(); ++column) {
    const Curve& curve = curves_[column];
    if (curve.knots.size() == 1) continue;
    std::size_t& of_source = of_sources[static_cast<std::size_t>(table.sources[column])];
    if (of_source == kNone) of_source = new_parameter(kSourceScale);
    const std::size_t of_column = new_parameter(kColumnScale);
    std::size_t of_coarse = kNone, of_fine = kNone;
    for (std::size_t k = 0; k + 1 < curve.knots.size(); ++k) {
      const auto starts_one_of = [&](double n_pieces) {
        return k == 0 ||
               std::floor(curve.levels[k] * n_pieces) > std::floor(curve.levels[k - 1] * n_pieces);
      };
      if (starts_one_of(kCoarsePieces)) of_coarse = new_parameter(kCoarseScale);
      if (starts_one_of(kFinePieces)) of_fine = new_parameter(kFineScale);
      rises_[first_knots_[column] + k] = {curve.values[k + 1] - curve.values[k],
                                          {of_table, of_source, of_column, of_coarse, of_fine}};
    }
  }
}

std::vector<double> Family::values(const std::vector<double>& parameters) const {
  const auto rise_at = [&](std::size_t knot) {
    double logarithm = 0;
    for (const std::size_t parameter : rises_[knot].parameters) logarithm += parameters[parameter];
    return rises_[knot].start * std::exp(logarithm);
  };
  std::vector<double> found(first_knots_.back());
  for (std::size_t column = 0; column < curves_.size(); ++column) {
    const std::size_t first = first_knots_[column], end = first_knots_[column + 1];
    const std::size_t zero = first + curves_[column].zero;
    for (std::size_t k = zero; k + 1 < end; ++k) found[k + 1] = found[k] + rise_at(k);
    for (std::size_t k = zero; k > first; --k) found[k - 1] = found[k] - rise_at(k - 1);
  }
  return found;
}

// A rise moves every knot that lies beyond it, as seen from the knot at 0.
std::vector<double> Family::chain(const std::vector<double>& values,
                                  const std::vector<double>& by_values) const {
  std::vector<double> by_parameters(size());
  const auto add = [&](std::size_t knot, double by_rise) {
    for (const std::size_t parameter : rises_[knot].parameters) {
      by_parameters[parameter] += by_rise * (values[knot + 1] - values[knot]);
    }
  };
  for (std::size_t column = 0; column < curves_.size(); ++column) {
    const std::size_t first = first_knots_[column], last = first_knots_[column + 1] - 1;
    const std::size_t zero = first + curves_[column].zero;
    double above = 0, below = 0;
    for (std::size_t k = last; k > zero; --k) {
      above += by_values[k];
      add(k - 1, above);
    }
    for (std::size_t k = first; k < zero; ++k) {
      below += by_values[k];
      add(k, -below);
    }
  }
  return by_parameters;
}

std::vector<double> Family::variances(const std::vector<double>& values) const {
  const auto n_rows = static_cast<double>(row_starts_.size() - 1);
  std::vector<double> means(curves_.size()), found(curves_.size());
  for (const Entry& entry : entries_) {
    const double value = entry.value(values);
    means[static_cast<std::size_t>(entry.column)] += value / n_rows;
    found[static_cast<std::size_t>(entry.column)] += value * value / n_rows;
  }
  for (std::size_t j = 0; j < found.size(); ++j) {
    found[j] = std::max(0.0, found[j] - means[j] * means[j]);
  }
  return found;
}

std::vector<Curve> Family::warp(const std::vector<double>& parameters) const {
  const std::vector<double> at_knots = values(parameters);
  std::vector<Curve> found = curves_;
  const double scale = unit_scale(variances(at_knots));
  for (std::size_t column = 0; column < curves_.size(); ++column) {
    std::vector<double>& own = found[column].values;
    for (std::size_t k = 0; k < own.size(); ++k)
      own[k] = scale * at_knots[first_knots_[column] + k];
  }
  return found;
}

}  // namespace pytsvm::warp
