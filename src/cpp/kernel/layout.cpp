#include "kernel/layout.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pytsvm {
namespace {

// Enough for a median within a fifth of a standard deviation.
constexpr std::size_t kSampleSize = 63;
// A panel of more columns than this no longer fits a second-level cache.
constexpr std::size_t kLongRow = 2048;
constexpr double kInvertedDensity = 0.05;
// Up to this many columns a panel fits the first-level cache, where skipping zeros gains most.
constexpr std::size_t kShortRow = 128;

std::vector<Index> even_sample(Indices subset) {
  std::vector<Index> sample(std::min(subset.size(), kSampleSize));
  for (std::size_t i = 0; i < sample.size(); ++i) {
    sample[i] = subset[(2 * i + 1) * subset.size() / (2 * sample.size())];
  }
  return sample;
}

// How many entries of the sampled rows differ from the centre, on average.
double mean_non_zeros(const Rows& rows, const std::vector<Index>& sample, const Centre& centre) {
  std::size_t count = 0;
  for (const Index row : sample) {
    count += centre.columns.size();
    std::size_t next = 0;
    rows.for_each(row, [&](std::size_t column, double value) {
      const auto at = static_cast<Index>(column);
      while (next < centre.columns.size() && centre.columns[next] < at) ++next;
      if (next < centre.columns.size() && centre.columns[next] == at) {
        count -= value == centre.values[next];
      } else {
        count += value != 0;
      }
    });
  }
  return static_cast<double>(count) / static_cast<double>(std::max<std::size_t>(sample.size(), 1));
}

}  // namespace

Centre::Centre(const Rows& rows, Indices subset) {
  const auto sample = even_sample(subset);
  if (sample.empty()) return;
  std::vector<double> entries;
  const auto add_median = [&](std::size_t column) {
    entries.resize(sample.size(), 0.0);
    const auto middle = entries.begin() + static_cast<std::ptrdiff_t>(entries.size() / 2);
    std::nth_element(entries.begin(), middle, entries.end());
    if (*middle == 0) return;
    columns.push_back(static_cast<Index>(column));
    values.push_back(*middle);
  };
  if (!rows.is_sparse()) {
    for (std::size_t column = 0; column < rows.n_columns; ++column) {
      entries.clear();
      for (const Index row : sample) entries.push_back(rows.values[row * rows.n_columns + column]);
      add_median(column);
    }
    return;
  }
  std::vector<std::pair<std::size_t, double>> stored;
  for (const Index row : sample) {
    rows.for_each(row,
                  [&](std::size_t column, double value) { stored.emplace_back(column, value); });
  }
  std::sort(stored.begin(), stored.end());
  for (std::size_t at = 0; at < stored.size();) {
    const std::size_t column = stored[at].first;
    entries.clear();
    for (; at < stored.size() && stored[at].first == column; ++at) {
      entries.push_back(stored[at].second);
    }
    if (2 * entries.size() >= sample.size()) add_median(column);
  }
}

std::vector<double> Centre::dense(std::size_t n_columns) const {
  std::vector<double> full(n_columns, 0.0);
  for (std::size_t k = 0; k < columns.size(); ++k) full[columns[k]] = values[k];
  return full;
}

KernelLayout::KernelLayout(const Kernel& kernel_, const Rows& rows, Indices subset)
    : kernel(kernel_), n_columns(rows.n_columns) {
  if (kernel.is_radial()) centre = Centre(rows, subset);
  if (kernel.type == KernelType::rbf) {
    scale = std::sqrt(kernel.gamma) * std::sqrt(2 / std::log(2.0));
  } else if (kernel.type == KernelType::laplace) {
    scale = kernel.gamma * (std::sqrt(2.0) / std::log(2.0));
  }
  non_zeros = mean_non_zeros(rows, even_sample(subset), centre);
  const auto length = static_cast<double>(n_columns);
  inverted = n_columns > kLongRow && non_zeros < kInvertedDensity * length;
  if (inverted) {
    cycles_per_value = 3 + non_zeros / 8;
    return;
  }
  dense_centre = centre.dense(n_columns);
  const double per_non_zero = n_columns <= kShortRow ? 1.3 : 2.5;
  cycles_per_value = (10 + (prefers_sparse(non_zeros) ? per_non_zero * non_zeros : length)) / 16;
  if (kernel.type == KernelType::sigmoid) cycles_per_value += 20;
}

bool KernelLayout::prefers_sparse(double n_non_zeros) const {
  const auto length = static_cast<double>(n_columns);
  return inverted || n_non_zeros + 2 < (n_columns <= kShortRow ? 0.65 : 0.35) * length;
}

}  // namespace pytsvm
