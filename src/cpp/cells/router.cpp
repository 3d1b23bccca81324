// Compiled with no fused multiply-add: see CMakeLists.txt.

#include "cells/router.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <memory>
#include <tuple>

#include "kernel/simd/loops.hpp"
#include "runtime/require.hpp"
#include "runtime/span.hpp"

namespace pytsvm {
namespace {

constexpr std::size_t kWidth = simd::kWide<float>;
// Rows are searched together, so that many of them meet a panel while it is in the cache.
constexpr std::size_t kBatchRows = 512;
constexpr std::size_t kBatchEntries = 1 << 18;
// Between these squared lengths, single precision neither overflows nor underflows.
constexpr double kLongest = 1e30;
constexpr double kShortest = 1e-30;
constexpr float kLowest = -std::numeric_limits<float>::infinity();

double squared_distance(const double* x, const double* centre, std::size_t n_columns) {
  double sum = 0;
  for (std::size_t j = 0; j < n_columns; ++j) sum += (x[j] - centre[j]) * (x[j] - centre[j]);
  return sum;
}

}  // namespace

// One thread's search for a batch of rows. A centre's score is −½‖x − c‖², and the products give a
// limit above it and one below. A centre stays a candidate unless `count` others surely score more.
class Router::Search {
 public:
  void run(const Router& router, const Rows& x, std::size_t count) {
    router_ = &router;
    count_ = std::min(count, router.n_cells());
    read(x);
    for (std::size_t row = 0; row < x.n_rows; ++row) {
      if (queries_[row].is_screened) visitors_[queries_[row].home].push_back(row);
    }
    screen_visitors();
    for (std::size_t row = 0; row < x.n_rows; ++row) {
      if (queries_[row].is_screened) visit_other_panels(row, 0, 0.0);
    }
    screen_visitors();
  }

  // Applies the exact rule to the candidates that are left.
  const Neighbour* nearest(std::size_t row) {
    const Query& query = queries_[row];
    const std::size_t n_columns = router_->n_columns();
    found_.clear();
    const auto add = [&](Index cell) {
      const double* centre = &router_->centres_[cell * n_columns];
      found_.push_back({squared_distance(query.x, centre, n_columns), cell});
    };
    if (query.is_screened) {
      for (const Candidate& candidate : query.candidates) {
        if (candidate.most >= query.least[count_ - 1]) add(candidate.cell);
      }
    } else {
      for (const Index cell : router_->numbers_) add(cell);
    }
    std::partial_sort(found_.data(), found_.data() + count_, found_.data() + found_.size(),
                      [](const Neighbour& a, const Neighbour& b) {
                        return std::tie(a.squared_distance, a.cell) <
                               std::tie(b.squared_distance, b.cell);
                      });
    return found_.data();
  }

 private:
  struct Candidate {
    float most;  // the limit above its score
    Index cell;
  };

  struct Query {
    const double* x;
    bool is_screened;
    float offset;
    float error;
    std::size_t home;              // the panel of its own leaf
    float least[kMostNeighbours];  // the highest limits below a score, in falling order
    std::vector<Candidate> candidates;
  };

  void read(const Rows& x) {
    const std::size_t n_columns = x.n_columns;
    if (queries_.size() < x.n_rows) queries_.resize(x.n_rows);
    if (visitors_.size() < n_pieces(router_->n_cells(), kWidth)) {
      visitors_.resize(n_pieces(router_->n_cells(), kWidth));
    }
    for (auto& rows : visitors_) {
      rows.clear();
      rows.reserve(1);
    }
    // Room for the worst case, so that a single row never allocates again.
    queries_[0].candidates.reserve(router_->n_cells());
    found_.reserve(router_->n_cells());
    shifted_.resize(x.n_rows * n_columns);
    gaps_.assign(n_columns, 0.0);
    if (x.is_sparse()) unpacked_.assign(x.n_rows * n_columns, 0.0);
    for (std::size_t row = 0; row < x.n_rows; ++row) {
      Query& query = queries_[row];
      if (x.is_sparse()) {
        double* values = &unpacked_[row * n_columns];
        x.for_each(row, [&](std::size_t column, double value) { values[column] = value; });
        query.x = values;
      } else {
        query.x = x.values + row * n_columns;
      }
      const double length = router_->shift(query.x, &shifted_[row * n_columns], 1);
      query.is_screened = router_->fits_single_ && length < kLongest;
      if (!query.is_screened) continue;
      query.error = static_cast<float>(router_->relative_error_ * length + kShortest);
      query.offset = static_cast<float>(query.error - length / 2);
      std::fill_n(query.least, kMostNeighbours, kLowest);
      query.candidates.clear();
      const Node* node = router_->nodes_.data();
      while (!node->is_leaf) {
        node = &router_->nodes_[query.x[node->column] < node->cut ? node->below : node->above];
      }
      query.home = node->panel;
    }
  }

  // `squared_gap` is the squared distance from the row to the node's box, and gaps_ its terms.
  void visit_other_panels(std::size_t row, std::size_t at, double squared_gap) {
    const Query& query = queries_[row];
    const Node& node = router_->nodes_[at];
    if (node.is_leaf) {
      if (node.panel != query.home) visitors_[node.panel].push_back(row);
      return;
    }
    const double past_cut = query.x[node.column] - node.cut;
    const double before = gaps_[node.column];
    for (const auto& [side, gap] :
         {std::pair(node.below, past_cut), std::pair(node.above, -past_cut)}) {
      // On the row's own side of the cut the gap is negative, and the term stays as it was.
      const double term = std::max(before, gap * std::abs(gap));
      const double sum = squared_gap + (term - before);
      // The limit below a score has far more slack than this sum has rounding.
      if (-sum / 2 < query.least[count_ - 1]) continue;
      gaps_[node.column] = term;
      visit_other_panels(row, side, sum);
    }
    gaps_[node.column] = before;
  }

  void screen_visitors() {
    const std::size_t n_columns = router_->n_columns();
    const auto dense_dots = simd::loops<float>().dense_dots;
    simd::Job<float> jobs[simd::kTileHeight];
    alignas(64) float tile[simd::kTileHeight * kWidth];
    for (std::size_t panel = 0; panel < visitors_.size(); ++panel) {
      const Span<std::size_t> visitors(visitors_[panel]);
      for (std::size_t first = 0; first < visitors.size(); first += simd::kTileHeight) {
        const auto rows = visitors.part(first, simd::kTileHeight);
        for (std::size_t line = 0; line < rows.size(); ++line) {
          const float* values = &shifted_[rows[line] * n_columns];
          const auto length = static_cast<std::uint32_t>(n_columns);
          jobs[line] = {{values, nullptr, length, queries_[rows[line]].offset}, line};
        }
        dense_dots(jobs, rows.size(),
                   {&router_->panels_[panel * kWidth * n_columns],
                    &router_->offsets_[panel * kWidth], n_columns, kWidth, tile});
        for (std::size_t line = 0; line < rows.size(); ++line) {
          keep_candidates(queries_[rows[line]], panel * kWidth, tile + line * kWidth);
        }
      }
      visitors_[panel].clear();
    }
  }

  void keep_candidates(Query& query, std::size_t first, const float* most) const {
    const float& threshold = query.least[count_ - 1];
    // Most panels have none, which this loop finds out with vector instructions.
    std::uint32_t n_reaching = 0;
    for (std::size_t lane = 0; lane < kWidth; ++lane) n_reaching += most[lane] >= threshold;
    if (n_reaching == 0) return;
    std::uint8_t lanes[kWidth + 1];
    std::size_t n_lanes = 0;
    for (std::size_t lane = 0, end = std::min(kWidth, router_->n_cells() - first); lane < end;
         ++lane) {
      lanes[n_lanes] = static_cast<std::uint8_t>(lane);
      n_lanes += most[lane] >= threshold;
    }
    for (const std::size_t lane : Span(lanes, n_lanes)) {
      if (most[lane] < threshold) continue;
      query.candidates.push_back({most[lane], router_->numbers_[first + lane]});
      float least = most[lane] - 2 * (query.error + router_->errors_[first + lane]);
      for (std::size_t place = 0; place < count_; ++place) {
        const float lower = std::min(least, query.least[place]);
        query.least[place] = std::max(least, query.least[place]);
        least = lower;
      }
    }
  }

  const Router* router_ = nullptr;
  std::size_t count_ = 0;
  std::vector<Query> queries_;
  std::vector<std::vector<std::size_t>> visitors_;  // the rows that have yet to meet each panel
  std::vector<float> shifted_;
  std::vector<double> unpacked_;
  std::vector<double> gaps_;
  std::vector<Neighbour> found_;
};

Router::Router(const Rows& centres) {
  require(!centres.is_sparse() && centres.n_rows > 0 && centres.n_columns > 0,
          "the centres must be a dense matrix that is not empty");
  centres.check();
  const std::size_t n_columns = centres.n_columns;
  centres_.assign(centres.values, centres.values + centres.n_stored());
  numbers_ = index_range(0, centres.n_rows);
  std::vector<double> column(n_cells());
  for (std::size_t j = 0; j < n_columns; ++j) {
    for (std::size_t c = 0; c < n_cells(); ++c) column[c] = centres_[c * n_columns + j];
    std::nth_element(column.data(), &column[n_cells() / 2], column.data() + n_cells());
    origin_.push_back(column[n_cells() / 2]);
  }
  // For u and v about the origin, u·v − ½‖u‖² − ½‖v‖² is a sum of n_columns + 2 terms whose sizes
  // add up to at most ‖u‖² + ‖v‖². Rounding u, v and the limits themselves counts as 6 more. Each
  // costs half an epsilon, so this is twice what is needed.
  relative_error_ = static_cast<double>(n_columns + 8) * std::numeric_limits<float>::epsilon();
  fits_single_ = relative_error_ < 0.1;
  grow_tree(0, n_pieces(n_cells(), kWidth));
  pack_panels();
}

std::size_t Router::grow_tree(std::size_t first_panel, std::size_t n_panels) {
  const std::size_t at = nodes_.size();
  nodes_.push_back({true, first_panel, 0, 0.0, 0, 0});
  if (n_panels == 1) return at;
  Index* begin = &numbers_[first_panel * kWidth];
  Index* end = numbers_.data() + std::min(n_cells(), (first_panel + n_panels) * kWidth);
  const auto by_column = [&](std::size_t j) {
    return [this, j](Index a, Index b) {
      return centres_[a * n_columns() + j] < centres_[b * n_columns() + j];
    };
  };
  std::size_t widest = 0;
  double largest_range = 0;
  for (std::size_t j = 0; j < n_columns(); ++j) {
    const auto [low, high] = std::minmax_element(begin, end, by_column(j));
    const double range = centres_[*high * n_columns() + j] - centres_[*low * n_columns() + j];
    if (range > largest_range) std::tie(largest_range, widest) = std::pair(range, j);
  }
  const std::size_t half = n_panels / 2;
  std::nth_element(begin, begin + half * kWidth, end, by_column(widest));
  const double cut = centres_[begin[half * kWidth] * n_columns() + widest];
  const std::size_t below = grow_tree(first_panel, half);
  const std::size_t above = grow_tree(first_panel + half, n_panels - half);
  nodes_[at] = {false, 0, widest, cut, below, above};
  return at;
}

void Router::pack_panels() {
  panels_.assign(round_up(n_cells(), kWidth) * n_columns(), 0.0f);
  offsets_.assign(round_up(n_cells(), kWidth), kLowest);
  errors_.assign(n_cells(), 0.0f);
  for (std::size_t at = 0; at < n_cells(); ++at) {
    float* lane = &panels_[at / kWidth * kWidth * n_columns() + at % kWidth];
    const double length = shift(&centres_[numbers_[at] * n_columns()], lane, kWidth);
    fits_single_ = fits_single_ && length < kLongest;
    if (!fits_single_) return;
    errors_[at] = static_cast<float>(relative_error_ * length);
    offsets_[at] = static_cast<float>(errors_[at] - length / 2);
  }
}

double Router::shift(const double* x, float* out, std::size_t stride) const {
  for (std::size_t j = 0; j < n_columns(); ++j) {
    out[j * stride] = static_cast<float>(std::clamp(x[j] - origin_[j], -kLongest, kLongest));
  }
  return squared_distance(x, origin_.data(), n_columns());
}

void Router::check(const Rows& x) const {
  require(x.n_columns == n_columns(), "the rows and the centres have different numbers of columns");
  x.check();
}

void Router::for_each_row(const Rows& x, std::size_t count, Team& team, const Take& take) const {
  require(count >= 1 && count <= kMostNeighbours, "a row has one to three neighbours");
  const std::size_t batch = std::min(kBatchRows, n_pieces(kBatchEntries, n_columns()));
  const std::size_t n_tasks = n_pieces(x.n_rows, batch);
  const auto per_row = static_cast<double>(500 + n_columns() * (10 + n_cells() / 16));
  std::vector<Search> searches(team.size());
  std::atomic<std::size_t> n_done{0};
  check(x);
  team.run(n_tasks, per_row * static_cast<double>(x.n_rows), [&](std::size_t task, std::size_t at) {
    const Rows rows = x.slice(task * batch, std::min(x.n_rows, (task + 1) * batch));
    searches[at].run(*this, rows, count);
    for (std::size_t row = 0; row < rows.n_rows; ++row) {
      take(task * batch + row, searches[at].nearest(row));
    }
    team.report(static_cast<double>(++n_done) / static_cast<double>(n_tasks));
  });
}

void Router::route(const Rows& x, Index* cells, const Execution& execution) const {
  if (x.n_rows == 1) {
    thread_local const auto search = std::make_unique<Search>();
    check(x);
    search->run(*this, x, 1);
    *cells = search->nearest(0)->cell;
    return;
  }
  Team team(execution);
  for_each_row(x, 1, team,
               [&](std::size_t row, const Neighbour* nearest) { cells[row] = nearest->cell; });
}

}  // namespace pytsvm
