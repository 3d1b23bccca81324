#include "cells/partition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "runtime/buffer.hpp"

namespace pytsvm {
namespace {

constexpr std::size_t kNearest = Router::kMostNeighbours;
constexpr Index kNone = -1;
constexpr std::size_t kRowsBetweenChecks = 1 << 16;

// A row's nearest cells. There is one of these for every training row, so it is kept small.
struct Nearest {
  Index cells[kNearest];
  float excess[kNearest - 1];  // how much farther away each other centre is than the first

  static Nearest of(const Router::Neighbour* found, std::size_t n_cells) {
    constexpr double kLargest = std::numeric_limits<float>::max();
    Nearest nearest{{found[0].cell, kNone, kNone}, {}};
    for (std::size_t k = 1; k < std::min(kNearest, n_cells); ++k) {
      const double farther =
          std::sqrt(found[k].squared_distance) - std::sqrt(found[0].squared_distance);
      nearest.cells[k] = found[k].cell;
      nearest.excess[k - 1] = static_cast<float>(farther < kLargest ? farther : kLargest);
    }
    return nearest;
  }

  bool serves(std::size_t k, const double* margins) const {
    return cells[k] != kNone && (k == 0 || excess[k - 1] <= margins[cells[k]]);
  }
};

// Calls visit(row, k) for the k-th nearest cell of each row, wherever there is one.
template <class Visit>
void for_each_cell(const Nearest* nearest, std::size_t n_rows, Team& team, Visit visit) {
  for (std::size_t row = 0; row < n_rows; ++row) {
    if (row % kRowsBetweenChecks == 0) team.check();
    for (std::size_t k = 0; k < kNearest && nearest[row].cells[k] != kNone; ++k) visit(row, k);
  }
}

std::vector<double> choose_margins(const Nearest* nearest, std::size_t n_rows, std::size_t n_cells,
                                   std::size_t least_rows, Team& team) {
  std::vector<std::size_t> n_own(n_cells), starts(n_cells + 1);
  for_each_cell(nearest, n_rows, team, [&](std::size_t row, std::size_t k) {
    const Index cell = nearest[row].cells[k];
    ++(k == 0 ? n_own[cell] : starts[cell + 1]);
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Buffer<float> excess(starts.back());
  std::vector<std::size_t> next = starts;
  for_each_cell(nearest, n_rows, team, [&](std::size_t row, std::size_t k) {
    if (k > 0) excess[next[nearest[row].cells[k]]++] = nearest[row].excess[k - 1];
  });
  std::vector<double> margins(n_cells, -1.0);
  for (std::size_t cell = 0; cell < n_cells; ++cell) {
    team.check();
    const std::size_t wanted = std::max(n_own[cell] + n_own[cell] / 2, least_rows) - n_own[cell];
    const std::size_t n_outside = std::min(wanted, starts[cell + 1] - starts[cell]);
    if (n_outside == 0) continue;
    float* last = excess.data() + starts[cell] + n_outside - 1;
    std::nth_element(excess.data() + starts[cell], last, excess.data() + starts[cell + 1]);
    margins[cell] = *last;
  }
  return margins;
}

}  // namespace

Partition partition_rows(const Router& router, const Rows& x, const double* weights,
                         std::size_t least_rows, const Execution& execution) {
  Team team(execution);
  const Buffer<Nearest> nearest(x.n_rows);
  router.for_each_row(x, kNearest, team, [&](std::size_t row, const Router::Neighbour* found) {
    const bool takes_part = weights == nullptr || weights[row] > 0;
    nearest[row] =
        takes_part ? Nearest::of(found, router.n_cells()) : Nearest{{kNone, kNone, kNone}, {}};
  });

  Partition partition;
  partition.margins = choose_margins(nearest.data(), x.n_rows, router.n_cells(), least_rows, team);
  const double* margins = partition.margins.data();
  std::vector<std::int64_t>& starts = partition.starts;
  starts.assign(router.n_cells() + 1, 0);
  for_each_cell(nearest.data(), x.n_rows, team, [&](std::size_t row, std::size_t k) {
    if (nearest[row].serves(k, margins)) ++starts[nearest[row].cells[k] + 1];
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  partition.rows.resize(static_cast<std::size_t>(starts.back()));
  std::vector<std::int64_t> next = starts;
  for_each_cell(nearest.data(), x.n_rows, team, [&](std::size_t row, std::size_t k) {
    if (!nearest[row].serves(k, margins)) return;
    partition.rows[next[nearest[row].cells[k]]++] = static_cast<Index>(row);
  });
  return partition;
}

void serving_cells(const Router& router, const double* margins, const Rows& x, Index* cells,
                   const Execution& execution) {
  Team team(execution);
  router.for_each_row(x, kNearest, team, [&](std::size_t row, const Router::Neighbour* found) {
    const Nearest nearest = Nearest::of(found, router.n_cells());
    for (std::size_t k = 0; k < kNearest; ++k) {
      cells[row * kNearest + k] = nearest.serves(k, margins) ? nearest.cells[k] : kNone;
    }
  });
}

}  // namespace pytsvm
