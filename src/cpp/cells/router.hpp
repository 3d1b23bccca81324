#pragma once

#include <vector>

#include "pytsvm/rows.hpp"
#include "pytsvm/settings.hpp"
#include "runtime/team.hpp"

namespace pytsvm {

// Finds the centres that are nearest to a row. Several threads may use it at once.
//
// The rule is exact, so that every program can follow it: a squared distance is Σ (xⱼ − cⱼ)² in
// double precision, summed in the order of the columns with no fused multiply-add, and of equally
// near centres the one with the lowest number comes first.
//
// Few of those sums are ever formed. A k-d tree rules out whole panels of centres, and products in
// single precision rule out most of the rest, each with a margin for its own rounding.
class Router {
 public:
  static constexpr std::size_t kMostNeighbours = 3;

  struct Neighbour {
    double squared_distance;
    Index cell;
  };

  // Copies the centres, which must be dense.
  explicit Router(const Rows& centres);

  std::size_t n_cells() const { return numbers_.size(); }
  std::size_t n_columns() const { return origin_.size(); }

  // Writes the number of each row's nearest centre. One row allocates only at a thread's first
  // call.
  void route(const Rows& x, Index* cells, const Execution& execution = {}) const;

  // Calls take(row, nearest) for each row, in parallel. `nearest` has min(count, n_cells())
  // entries, the nearest first.
  using Take = std::function<void(std::size_t row, const Neighbour* nearest)>;
  void for_each_row(const Rows& x, std::size_t count, Team& team, const Take& take) const;

 private:
  class Search;

  // A leaf is one panel. Otherwise the centres on the two sides are at most, and at least, `cut`.
  struct Node {
    bool is_leaf;
    std::size_t panel;
    std::size_t column;
    double cut;
    std::size_t below, above;
  };

  std::size_t grow_tree(std::size_t first_panel, std::size_t n_panels);
  void pack_panels();
  // Writes x − origin in single precision, and returns its squared length.
  double shift(const double* x, float* out, std::size_t stride) const;
  void check(const Rows& x) const;

  std::vector<double> centres_;
  std::vector<double> origin_;
  std::vector<Index> numbers_;  // of the centres, in the order of the panels
  std::vector<Node> nodes_;     // the root first
  std::vector<float> panels_;
  std::vector<float> offsets_;
  // A product in single precision is right to within the errors of its row and its centre.
  std::vector<float> errors_;
  double relative_error_ = 0;
  bool fits_single_ = true;
};

}  // namespace pytsvm
