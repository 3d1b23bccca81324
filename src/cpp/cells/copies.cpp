#include "cells/copies.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <tuple>
#include <vector>

#include "runtime/require.hpp"
#include "runtime/team.hpp"

namespace pytsvm {
namespace {

constexpr Index kNone = -1;
constexpr std::size_t kRowsBetweenChecks = 1 << 10;

class Merger {
 public:
  Merger(const Rows& x, const Index* labels, double* weights, double* targets, Team& team)
      : x_(x), labels_(labels), weights_(weights), targets_(targets), team_(team) {}

  // Returns the first row that equals each row, or kNone for a row without weight.
  std::vector<Index> first_copies() const {
    std::size_t size = 2;
    while (size < x_.n_rows + x_.n_rows / 2) size *= 2;
    std::vector<Index> table(size, kNone), first(x_.n_rows, kNone);
    for (std::size_t row = 0; row < x_.n_rows; ++row) {
      if (row % kRowsBetweenChecks == 0) team_.check();
      if (!(weights_[row] > 0)) continue;
      std::size_t slot = hash(row) & (size - 1);
      while (table[slot] != kNone && !are_equal(table[slot], row)) slot = (slot + 1) & (size - 1);
      if (table[slot] == kNone) table[slot] = static_cast<Index>(row);
      first[row] = table[slot];
    }
    return first;
  }

  void merge(Index* begin, Index* end, std::size_t n_bins) const {
    team_.check();
    if (n_bins == 1) return merge_bin(begin, end);
    const std::size_t half = n_bins / 2;
    Index* middle = begin + static_cast<std::size_t>(end - begin) * half / n_bins;
    if (targets_ != nullptr) {
      std::nth_element(begin, middle, end, [&](Index a, Index b) {
        return std::tie(targets_[a], a) < std::tie(targets_[b], b);
      });
    }
    merge(begin, middle, half);
    merge(middle, end, n_bins - half);
  }

 private:
  std::size_t hash(std::size_t row) const {
    // An odd multiplier carries each bit upwards, and the shift brings the high bits down again.
    const auto mix = [](std::uint64_t bits) {
      bits *= 0x9E3779B97F4A7C15;
      return bits ^ (bits >> 32);
    };
    auto sum = static_cast<std::uint64_t>(labels_[row]);
    x_.for_each(row, [&](std::size_t column, double value) {
      std::uint64_t bits;
      std::memcpy(&bits, &value, sizeof bits);
      if (value != 0) sum += mix(mix(bits) + column);
    });
    return static_cast<std::size_t>(mix(mix(sum)));
  }

  bool are_equal(std::size_t a, std::size_t b) const {
    if (labels_[a] != labels_[b]) return false;
    if (!x_.is_sparse()) {
      const double* values = x_.values + a * x_.n_columns;
      return std::equal(values, values + x_.n_columns, x_.values + b * x_.n_columns);
    }
    std::int64_t i = x_.offsets[a];
    std::int64_t j = x_.offsets[b];
    for (;; ++i, ++j) {
      while (i < x_.offsets[a + 1] && x_.values[i] == 0) ++i;
      while (j < x_.offsets[b + 1] && x_.values[j] == 0) ++j;
      const int n_ended = (i == x_.offsets[a + 1]) + (j == x_.offsets[b + 1]);
      if (n_ended > 0) return n_ended == 2;
      if (x_.columns[i] != x_.columns[j] || x_.values[i] != x_.values[j]) return false;
    }
  }

  void merge_bin(Index* begin, Index* end) const {
    std::sort(begin, end);
    double total = 0;
    double mean = 0;
    for (const Index* row = begin; row != end; ++row) {
      total += weights_[*row];
      if (targets_ != nullptr) mean += weights_[*row] / total * (targets_[*row] - mean);
      weights_[*row] = 0;
    }
    weights_[*begin] = total;
    if (targets_ != nullptr) targets_[*begin] = mean;
  }

  const Rows& x_;
  const Index* labels_;
  double* weights_;
  double* targets_;
  Team& team_;
};

}  // namespace

void merge_copies(const Rows& x, const Index* labels, double* weights, double* targets,
                  std::size_t most, const Execution& execution) {
  require(most > 0, "at least one copy of a row must stay");
  x.check();
  if (targets != nullptr) Rows::dense(targets, 1, x.n_rows).check();
  Team team(execution);
  const Merger merger(x, labels, weights, targets, team);
  const std::vector<Index> first = merger.first_copies();
  std::vector<std::uint32_t> counts(x.n_rows);
  for (const Index row : first) {
    if (row != kNone) ++counts[row];
  }
  std::map<Index, std::vector<Index>> copies;
  for (std::size_t row = 0; row < x.n_rows; ++row) {
    if (row % kRowsBetweenChecks == 0) team.check();
    if (first[row] == kNone || counts[first[row]] <= most) continue;
    copies[first[row]].push_back(static_cast<Index>(row));
  }
  for (auto& [row, rows] : copies) merger.merge(rows.data(), rows.data() + rows.size(), most);
}

}  // namespace pytsvm
