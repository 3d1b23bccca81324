#pragma once

#include <cstdint>
#include <vector>

#include "pytsvm/rows.hpp"
#include "pytsvm/settings.hpp"
#include "warp/start.hpp"

namespace pytsvm::warp {

// The rows to learn from. Each vector but the last has an entry for each row.
struct Table {
  Rows rows;
  bool has_classes = false;
  std::vector<double> targets;  // the number of a class, or a standardised number
  std::vector<double> weights;  // above 0
  std::vector<Index> units;     // rows with the same number are left out together
  // For each column, a number below the count of columns. Those with the same number, such as the
  // indicators of one column of text, share a part of their weight.
  std::vector<Index> sources;
};

// Learns a rising function of each column, under which the Laplace kernel predicts the targets
// well. The mean squared distance between two warped rows is 1.
// It needs `settings.blas`, and reads no other setting but `execution`.
std::vector<Curve> learn(const Table& table, std::uint64_t seed, const Settings& settings);

}  // namespace pytsvm::warp
