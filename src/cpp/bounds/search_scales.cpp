// Any scales give a true bound, so this search is free to approximate. It merges rows of nearly
// equal margins, reads Φ from a table, scans a coarse grid (the bound has several local minima),
// and zooms in on the best few points.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "bounds/gaussian.hpp"
#include "pytsvm/bounds.hpp"
#include "runtime/team.hpp"

namespace pytsvm {
namespace {

// Margins are merged in four bins an octave from 2⁻²⁰ to 1, and stand in by their mean.
constexpr int kBinBits = 2;
constexpr int kOctaves = 20;
constexpr int kBins = kOctaves << kBinBits;
constexpr double kSmallestScale = 0.25;
constexpr double kLargestScale = 1 << kOctaves;
// A divergence of this many nats a row makes the bound at least 1 − e⁻² = 0.86.
constexpr double kMostNatsPerRow = 2;
// A point of the coarse grid is refined if it is within this factor of the best.
constexpr double kPromising = 1.15;
constexpr std::size_t kMostStarts = 3;
constexpr double kFinestRatio = 1.01;
constexpr int kMostMoves = 40;
constexpr std::size_t kLanes = 8;

class NormalTable {
 public:
  NormalTable() {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const double z = static_cast<double>(i) / kPerUnit - kReach;
      values_[i] = static_cast<float>(0.5 * std::erfc(-z * std::sqrt(0.5)));
    }
  }

  float operator()(float z) const {
    const float at = std::min(std::max(z * kPerUnit + kReach * kPerUnit, 0.0f), kLast);
    const auto below = static_cast<int>(at);
    const float* pair = values_.data() + below;
    return pair[0] + (at - static_cast<float>(below)) * (pair[1] - pair[0]);
  }

 private:
  static constexpr int kReach = 6;
  static constexpr int kPerUnit = 64;
  static constexpr float kLast = 2 * kReach * kPerUnit;
  std::array<float, 2 * kReach * kPerUnit + 2> values_;
};

// Groups of rows with nearly equal margins.
struct Cells {
  std::vector<float> share;
  std::array<std::vector<float>, 2> margin;
};

int bin_of(double margin) {
  const auto size = static_cast<float>(std::abs(margin));
  std::uint32_t bits;
  std::memcpy(&bits, &size, sizeof bits);
  const int bin = static_cast<int>(bits >> (23 - kBinBits)) - ((127 - kOctaves) << kBinBits);
  return std::clamp(bin, 0, kBins - 1);
}

Cells merge_rows(const Margins& margins) {
  const bool two = margins.n_sides == 2;
  std::vector<int> cell_of(2 * kBins * (two ? kBins : 1), -1);
  std::vector<std::array<double, 3>> sums;
  for (std::size_t row = 0; row < margins.n_rows; ++row) {
    double a = std::clamp(margins.values[row * margins.n_sides], -1.0, 1.0);
    double b = two ? std::clamp(margins.values[2 * row + 1], -1.0, 1.0) : 0.0;
    if (b < 0) {  // the loss is the same at (a, b) and (−a, −b)
      a = -a;
      b = -b;
    }
    int& cell = cell_of[static_cast<std::size_t>(2 * (bin_of(b) * kBins + bin_of(a)) + (a < 0))];
    if (cell < 0) {
      cell = static_cast<int>(sums.size());
      sums.push_back({0, 0, 0});
    }
    auto& sum = sums[static_cast<std::size_t>(cell)];
    sum = {sum[0] + 1, sum[1] + a, sum[2] + b};
  }
  Cells cells;
  for (const auto& [count, a, b] : sums) {
    cells.share.push_back(static_cast<float>(count / static_cast<double>(margins.n_rows)));
    cells.margin[0].push_back(static_cast<float>(a / count));
    cells.margin[1].push_back(static_cast<float>(b / count));
  }
  return cells;
}

double divergence(const Divergences::value_type& k, double u) {
  return k[0] + u * (k[1] + u * k[2]);
}

double least_divergence(const Divergences& priors, double u) {
  double least = std::numeric_limits<double>::infinity();
  for (const auto& k : priors) least = std::min(least, divergence(k, u));
  return std::max(least, 0.0);
}

// Octaves, and the local minima of the least divergence, since those dips can be narrow.
std::vector<double> coarse_scales(const Divergences& priors, double n_rows) {
  std::vector<double> scales = {kSmallestScale};
  for (double u = 2 * kSmallestScale; u <= kLargestScale; u *= 2) {
    if (least_divergence(priors, u) <= kMostNatsPerRow * n_rows) scales.push_back(u);
  }
  for (const auto& k : priors) {
    if (k[1] >= 0) continue;
    const double u = std::clamp(-k[1] / (2 * k[2]), kSmallestScale, kLargestScale);
    if (divergence(k, u) <= std::min(least_divergence(priors, u), kMostNatsPerRow * n_rows)) {
      scales.push_back(u);
    }
  }
  std::sort(scales.begin(), scales.end());
  return scales;
}

using Grid = std::array<std::vector<double>, 2>;

// The approximate bound at one threshold.
class Landscape {
 public:
  Landscape(const Cells& cells, const std::vector<Divergences>& divergences, double confidence,
            double n_rows, double threshold)
      : cells_(cells),
        divergences_(divergences),
        confidence_(confidence),
        n_rows_(n_rows),
        threshold_(static_cast<float>(threshold)),
        width_((divergences.size() * cells.share.size() + kLanes - 1) / kLanes * kLanes) {}

  ScaleChoice minimum() {
    Grid grid = {coarse_scales(divergences_[0], n_rows_), {0.0}};
    if (has_two_sides()) grid[1] = coarse_scales(divergences_[1], n_rows_);
    const auto starts = local_minima(grid);
    ScaleChoice best = starts.front();
    for (std::size_t i = 0; i < std::min(starts.size(), kMostStarts); ++i) {
      if (starts[i].estimate > kPromising * starts.front().estimate) break;
      const ScaleChoice refined = zoom(starts[i]);
      if (refined.estimate < best.estimate) best = refined;
    }
    return best;
  }

 private:
  bool has_two_sides() const { return divergences_.size() == 2; }

  // The chance of no loss is a sum over cells of a factor in u_a times a factor in u_b.
  void tabulate(std::size_t side, const std::vector<double>& scales) {
    static const NormalTable normal_cdf;
    const std::size_t n = cells_.share.size();
    factors_[side].assign(scales.size() * width_, 0.0f);
    for (std::size_t i = 0; i < scales.size(); ++i) {
      float* factor = factors_[side].data() + i * width_;
      if (side == 1 && !has_two_sides()) {
        std::copy(cells_.share.begin(), cells_.share.end(), factor);
        continue;
      }
      const auto u = static_cast<float>(scales[i]);
      for (std::size_t cell = 0; cell < n; ++cell) {
        const float z = u * cells_.margin[side][cell];
        const float weight = side == 1 ? cells_.share[cell] : 1.0f;
        factor[cell] = weight * normal_cdf(z - threshold_);
        if (has_two_sides()) factor[n + cell] = weight * normal_cdf(-z - threshold_);
      }
    }
  }

  double loss(std::size_t i, std::size_t j) const {
    const float* a = factors_[0].data() + i * width_;
    const float* b = factors_[1].data() + j * width_;
    float sums[kLanes] = {};
    for (std::size_t at = 0; at < width_; at += kLanes) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) sums[lane] += a[at + lane] * b[at + lane];
    }
    double rest = 1;
    for (const float sum : sums) rest -= sum;
    return std::clamp(rest, 0.0, 1.0);
  }

  std::vector<ScaleChoice> scan(const Grid& grid) {
    tabulate(0, grid[0]);
    tabulate(1, grid[1]);
    std::vector<ScaleChoice> points;
    points.reserve(grid[0].size() * grid[1].size());
    std::vector<double> second(grid[1].size(), 0.0);
    for (std::size_t j = 0; has_two_sides() && j < second.size(); ++j) {
      second[j] = least_divergence(divergences_[1], grid[1][j]);
    }
    for (std::size_t i = 0; i < grid[0].size(); ++i) {
      const double first = confidence_ + least_divergence(divergences_[0], grid[0][i]);
      for (std::size_t j = 0; j < grid[1].size(); ++j) {
        points.push_back(
            {{grid[0][i], grid[1][j]}, kl_inverse(loss(i, j), (first + second[j]) / n_rows_)});
      }
    }
    return points;
  }

  // The points that no neighbour along an axis beats, the best first.
  std::vector<ScaleChoice> local_minima(const Grid& grid) {
    const auto points = scan(grid);
    const std::size_t n = grid[1].size();
    std::vector<ScaleChoice> minima;
    for (std::size_t at = 0; at < points.size(); ++at) {
      const auto beats = [&](std::size_t other) { return is_lower(points[other], points[at]); };
      if ((at % n > 0 && beats(at - 1)) || (at % n + 1 < n && beats(at + 1)) ||
          (at >= n && beats(at - n)) || (at + n < points.size() && beats(at + n))) {
        continue;
      }
      minima.push_back(points[at]);
    }
    std::stable_sort(minima.begin(), minima.end(), is_lower);
    return minima;
  }

  ScaleChoice zoom(ScaleChoice centre) {
    double ratio = std::sqrt(2.0);
    for (int move = 0; move < kMostMoves && ratio > kFinestRatio; ++move) {
      Grid grid = {{{0.0}, {0.0}}};
      for (std::size_t side = 0; side < divergences_.size(); ++side) {
        const double u = centre.scales[side];
        grid[side] = {u / ratio, u, u * ratio};
      }
      const auto points = scan(grid);
      const ScaleChoice best = *std::min_element(points.begin(), points.end(), is_lower);
      // While steps still pay, the minimum may lie further on, so the step stays as it is.
      if (best.estimate > centre.estimate * (1 - 1e-3)) ratio = std::sqrt(ratio);
      if (is_lower(best, centre)) centre = best;
    }
    return centre;
  }

  static bool is_lower(const ScaleChoice& a, const ScaleChoice& b) {
    return a.estimate < b.estimate;
  }

  const Cells& cells_;
  const std::vector<Divergences>& divergences_;
  double confidence_;
  double n_rows_;
  float threshold_;
  std::size_t width_;
  std::array<std::vector<float>, 2> factors_;
};

void check_costs(const std::vector<Divergences>& divergences, double confidence,
                 const std::vector<double>& thresholds) {
  for (const auto& priors : divergences) {
    if (priors.empty()) throw std::invalid_argument("each side needs a prior");
    for (const auto& k : priors) {
      if (!(std::isfinite(k[0] + k[1] + k[2]) && k[2] > 0)) {
        throw std::invalid_argument("a divergence must be a finite, convex quadratic");
      }
    }
  }
  const auto is_valid = [](double x) { return x >= 0 && x <= std::numeric_limits<float>::max(); };
  if (!is_valid(confidence) || !std::all_of(thresholds.begin(), thresholds.end(), is_valid)) {
    throw std::invalid_argument("confidence and thresholds must be finite and not negative");
  }
}

}  // namespace

std::vector<ScaleChoice> search_scales(const Margins& margins,
                                       const std::vector<Divergences>& divergences,
                                       double confidence, const std::vector<double>& thresholds,
                                       const Execution& execution) {
  margins.check();
  if (divergences.size() != margins.n_sides) {
    throw std::invalid_argument("each column of margins needs its own divergences");
  }
  check_costs(divergences, confidence, thresholds);
  const Cells cells = merge_rows(margins);
  const auto n_rows = static_cast<double>(margins.n_rows);
  Team team(execution);
  std::vector<ScaleChoice> choices;
  for (const double threshold : thresholds) {
    team.check();
    choices.push_back(Landscape(cells, divergences, confidence, n_rows, threshold).minimum());
  }
  return choices;
}

}  // namespace pytsvm
