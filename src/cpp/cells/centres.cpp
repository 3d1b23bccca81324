#include "cells/centres.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "cells/router.hpp"
#include "runtime/require.hpp"
#include "runtime/span.hpp"

namespace pytsvm {
namespace {

constexpr int kLloydSteps = 3;
constexpr int kPowerSteps = 3;
constexpr int kMostRepairs = 30;
// The limits on a cell's size, as multiples of the size that was asked for.
constexpr double kLargest = 1.7;
constexpr double kSmallest = 0.15;

using Point = std::vector<double>;
using Members = std::vector<Index>;

class CentreFinder {
 public:
  CentreFinder(const Rows& sample, double rows_per_cell, const Execution& execution)
      : sample_(sample), rows_per_cell_(rows_per_cell), team_(execution), along_(sample.n_rows) {}

  std::vector<double> run() {
    Members all = index_range(0, sample_.n_rows);
    add_parts(all.data(), all.size(), n_parts_for(all));
    for (int step = 0; step < kLloydSteps; ++step) {
      const auto cells = assign();
      centres_.clear();
      for (const Members& rows : cells) {
        if (!rows.empty()) add(mean(rows).data());
      }
    }
    auto cells = assign();
    for (int repair = 0; repair < kMostRepairs && split_large_cells(cells); ++repair) {
      cells = assign();
    }
    drop_small_cells(cells);
    return centres_;
  }

 private:
  const double* row(Index i) const { return sample_.values + i * sample_.n_columns; }

  double size_of(const Members& rows) const {
    return static_cast<double>(rows.size()) / rows_per_cell_;
  }

  std::size_t n_parts_for(const Members& rows) const {
    return static_cast<std::size_t>(std::max(1.0, std::round(size_of(rows))));
  }

  void add(const double* centre) {
    centres_.insert(centres_.end(), centre, centre + sample_.n_columns);
  }

  std::vector<Members> assign() {
    const std::size_t n_columns = sample_.n_columns;
    const Router router(Rows::dense(centres_.data(), centres_.size() / n_columns, n_columns));
    std::vector<Index> cell_of(sample_.n_rows);
    router.for_each_row(sample_, 1, team_, [&](std::size_t i, const Router::Neighbour* nearest) {
      cell_of[i] = nearest->cell;
    });
    std::vector<Members> cells(router.n_cells());
    for (const Index i : index_range(0, sample_.n_rows)) cells[cell_of[i]].push_back(i);
    return cells;
  }

  // Returns whether it has split any. It leaves a cell whose rows are all equal.
  bool split_large_cells(std::vector<Members>& cells) {
    const std::vector<double> before = std::exchange(centres_, {});
    bool has_split = false;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      Members& rows = cells[cell];
      const auto differs = [&](Index i) {
        return !std::equal(row(i), row(i) + sample_.n_columns, row(rows[0]));
      };
      if (size_of(rows) > kLargest && std::any_of(rows.begin(), rows.end(), differs)) {
        add_parts(rows.data(), rows.size(), n_parts_for(rows));
        has_split = true;
      } else if (!rows.empty()) {
        add(&before[cell * sample_.n_columns]);
      }
    }
    if (!has_split) centres_ = before;
    return has_split;
  }

  // Their rows go to their neighbours. If that makes one of those too large, they all stay.
  void drop_small_cells(const std::vector<Members>& cells) {
    const std::vector<double> before = std::exchange(centres_, {});
    const auto by_size = [](const Members& a, const Members& b) { return a.size() < b.size(); };
    const double largest = size_of(*std::max_element(cells.begin(), cells.end(), by_size));
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
      if (size_of(cells[cell]) >= std::min(kSmallest, largest)) {
        add(&before[cell * sample_.n_columns]);
      }
    }
    if (centres_.size() == before.size()) return;
    for (const Members& rows : assign()) {
      if (size_of(rows) > std::max(largest, kLargest + 2 * kSmallest)) centres_ = before;
    }
  }

  // Cuts rows into parts of equal size, each time across their longest axis, and adds the means.
  void add_parts(Index* rows, std::size_t count, std::size_t n_parts) {
    team_.check();
    const Point middle = mean({rows, count});
    if (n_parts == 1) return add(middle.data());
    project_on_longest_axis({rows, count}, middle);
    std::sort(rows, rows + count,
              [&](Index a, Index b) { return std::tie(along_[a], a) < std::tie(along_[b], b); });
    const std::size_t half = n_parts / 2;
    const std::size_t cut = count * half / n_parts;
    add_parts(rows, cut, half);
    add_parts(rows + cut, count - cut, n_parts - half);
  }

  Point mean(Indices rows) const {
    const double share = 1 / static_cast<double>(rows.size());
    Point sum(sample_.n_columns, 0.0);
    for (const Index i : rows) {
      for (std::size_t j = 0; j < sum.size(); ++j) sum[j] += share * row(i)[j];
    }
    return sum;
  }

  // A few steps of the power method, from the direction of the farthest row.
  void project_on_longest_axis(Indices rows, const Point& middle) {
    const std::size_t n_columns = middle.size();
    Index farthest = rows[0];
    double reach = 0;
    for (const Index i : rows) {
      double distance = 0;
      for (std::size_t j = 0; j < n_columns; ++j) distance += std::abs(row(i)[j] - middle[j]);
      if (distance > reach) std::tie(reach, farthest) = std::pair(distance, i);
    }
    Point axis(n_columns);
    for (std::size_t j = 0; j < n_columns; ++j) axis[j] = row(farthest)[j] - middle[j];
    for (int step = 0; step < kPowerSteps; ++step) {
      team_.check();
      double length = 0;
      for (const double entry : axis) length += std::abs(entry);
      Point next(n_columns, 0.0);
      for (const Index i : rows) {
        const double* x = row(i);
        double product = 0;
        for (std::size_t j = 0; j < n_columns; ++j) product += (x[j] - middle[j]) * axis[j];
        // Equal rows and overflow give no direction, and any order will then do.
        along_[i] = std::isfinite(product / length) ? product / length : 0;
        for (std::size_t j = 0; j < n_columns; ++j) next[j] += along_[i] * (x[j] - middle[j]);
      }
      axis = next;
    }
  }

  const Rows& sample_;
  double rows_per_cell_;
  Team team_;
  std::vector<double> centres_;
  std::vector<double> along_;  // each row's place on the axis that last cut it
};

}  // namespace

std::vector<double> find_centres(const Rows& sample, double rows_per_cell,
                                 const Execution& execution) {
  require(!sample.is_sparse() && sample.n_rows > 0 && sample.n_columns > 0,
          "the sample must be a dense matrix that is not empty");
  require(rows_per_cell >= 1, "the sample must have at least one row for each cell");
  sample.check();
  return CentreFinder(sample, rows_per_cell, execution).run();
}

}  // namespace pytsvm
