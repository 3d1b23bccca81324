#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/span.hpp"
#include "solver/shuffler.hpp"

namespace pytsvm {

// Random orders of sparse rows, in which short runs have one length. The processor then foresees
// where the loop over a row ends. Longer runs, or runs that are kept from one order to the next,
// would make coordinate descent take more passes.
class VisitOrder {
 public:
  VisitOrder() = default;
  explicit VisitOrder(std::vector<Index> lengths) : lengths_(std::move(lengths)) {}

  std::vector<Index> all_by_length() const {
    std::vector<Index> rows = index_range(0, lengths_.size());
    std::stable_sort(rows.begin(), rows.end(),
                     [&](Index a, Index b) { return lengths_[a] < lengths_[b]; });
    return rows;
  }

  // `rows` must be sorted by length, and stay so. The result lasts until the next call.
  const std::vector<Index>& draw(std::vector<Index>& rows) {
    for (std::size_t k = 1, first = 0; k < rows.size(); ++k) {
      if (lengths_[rows[k]] != lengths_[rows[first]]) first = k;
      std::swap(rows[k], rows[first + shuffler_.below(k - first + 1)]);
    }
    runs_.resize(n_pieces(rows.size(), kRun));
    std::iota(runs_.begin(), runs_.end(), 0);
    shuffler_.draw(runs_, runs_.size());
    order_.clear();
    for (const Index run : runs_) {
      const Indices part = Indices(rows).part(static_cast<std::size_t>(run) * kRun, kRun);
      order_.insert(order_.end(), part.begin(), part.end());
    }
    return order_;
  }

 private:
  static constexpr std::size_t kRun = 16;

  std::vector<Index> lengths_, runs_, order_;
  Shuffler shuffler_;
};

}  // namespace pytsvm
