#include "kernel/gram.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernel/nearness.hpp"

namespace pytsvm {
namespace {

// Computes every value that is asked for.
template <class T>
class ComputedMatrix : public SymmetricMatrix<T> {
 public:
  ComputedMatrix(SharedKernel& shared, const std::vector<Index>& subset, Team& team)
      : layout_(shared.layout()),
        points_(shared.points<T>(team)),
        subset_(subset),
        team_(team),
        blocks_(layout_, team),
        nearness_(layout_, points_, subset, team) {}

  void fill(Indices rows, Indices columns, T* out, std::size_t stride) override {
    blocks_.fill({points_, gather(subset_, rows)}, {points_, gather(subset_, columns)},
                 lines_of(out, rows.size(), stride));
  }

  void add(Indices rows, const double* coef, Indices targets, double* out) override {
    add_points(gather(subset_, rows), coef, gather(subset_, targets), out);
  }

  double cycles_per_value() const override {
    return layout_.cycles_per_value * (sizeof(T) / sizeof(float));
  }

  bool measures_nearness() const override {
    return layout_.kernel.is_radial() && !layout_.inverted;
  }

  std::vector<T> nearness(Index centre, Indices rows) override {
    return nearness_.scores(centre, rows);
  }

 protected:
  void add_points(Indices rows, const double* coef, Indices targets, double* out) {
    blocks_.add({points_, rows}, Coefficients<T>(Rows::dense(coef, rows.size(), 1)),
                {points_, targets}, out);
  }

  const KernelLayout& layout_;
  const Points<T>& points_;
  const std::vector<Index>& subset_;
  Team& team_;
  Blocks<T> blocks_;
  Nearness<T> nearness_;
};

// Keeps the rows whose multipliers change, in one cache for each pair of ranges.
template <class T>
class CachedMatrix final : public ComputedMatrix<T> {
 public:
  CachedMatrix(SharedKernel& shared, const std::vector<Index>& subset,
               const std::vector<Range>& ranges, Team& team)
      : ComputedMatrix<T>(shared, subset, team), ranges_(ranges) {
    for (const Range rows : ranges) {
      for (const Range columns : ranges) caches_.push_back(shared.cache<T>(rows, columns));
    }
  }

  void fill(Indices rows, Indices columns, T* out, std::size_t stride) override {
    if (!std::is_sorted(columns.begin(), columns.end())) {
      return ComputedMatrix<T>::fill(rows, columns, out, stride);
    }
    const auto queries = gather(this->subset_, rows);
    const auto targets = gather(this->subset_, columns);
    for_each_range(targets, [&](std::size_t range, std::size_t first, Indices part) {
      std::vector<const T*> stored;
      std::vector<T*> stored_out, missing_out;
      std::vector<Index> missing;
      for (std::size_t r = 0; r < queries.size(); ++r) {
        const T* row = find(queries[r], range);
        row != nullptr ? stored.push_back(row) : missing.push_back(queries[r]);
        (row != nullptr ? stored_out : missing_out).push_back(out + r * stride + first);
      }
      fill_from_rows<T>(stored, within(range, part), stored_out, this->team_);
      this->blocks_.fill({this->points_, missing}, {this->points_, part}, missing_out);
    });
  }

  void add(Indices rows, const double* coef, Indices targets, double* out) override {
    keep(rows);
    const auto queries = gather(this->subset_, rows);
    const auto points = gather(this->subset_, targets);
    for_each_range(points, [&](std::size_t range, std::size_t first, Indices part) {
      std::vector<const T*> stored;
      std::vector<double> stored_coef, missing_coef;
      std::vector<Index> missing;
      for (std::size_t r = 0; r < queries.size(); ++r) {
        const T* row = find(queries[r], range);
        row != nullptr ? stored.push_back(row) : missing.push_back(queries[r]);
        (row != nullptr ? stored_coef : missing_coef).push_back(coef[r]);
      }
      add_from_rows<T>(stored, stored_coef.data(), within(range, part), out + first, this->team_);
      this->add_points(missing, missing_coef.data(), part, out + first);
    });
  }

  double cycles_per_value() const override {
    return std::min(ComputedMatrix<T>::cycles_per_value(), 2 * kCyclesPerByte * sizeof(T));
  }

  void keep(Indices rows) override {
    const auto points = gather(this->subset_, rows);
    for (const auto& cache : caches_)
      cache->store(points, this->points_, this->blocks_, this->team_);
  }

  bool measures_nearness() const override { return false; }

 private:
  // Calls use(range, first, part) on the part of the increasing `points` that is in each range.
  template <class Use>
  void for_each_range(Indices points, Use use) const {
    std::size_t first = 0;
    for (std::size_t range = 0; range < ranges_.size(); ++range) {
      const auto end = static_cast<std::size_t>(
          std::lower_bound(points.begin(), points.end(), ranges_[range].end) - points.begin());
      if (end > first) use(range, first, points.part(first, end - first));
      first = end;
    }
  }

  const T* find(Index point, std::size_t column_range) const {
    std::size_t range = 0;
    while (!ranges_[range].holds(point)) ++range;
    return caches_[range * ranges_.size() + column_range]->find(point);
  }

  std::vector<Index> within(std::size_t range, Indices points) const {
    std::vector<Index> places(points.begin(), points.end());
    for (Index& place : places) place -= ranges_[range].begin;
    return places;
  }

  const std::vector<Range>& ranges_;
  std::vector<std::shared_ptr<RowCache<T>>> caches_;
};

}  // namespace

Gram::Gram(SharedKernel& shared, std::vector<Range> ranges, Team& team)
    : shared_(shared), ranges_(std::move(ranges)), team_(team) {
  std::size_t size = 0;
  for (const Range range : ranges_) size += range.size();
  points_.reserve(size);
  for (const Range range : ranges_) {
    for (Index point = range.begin; point < range.end; ++point) points_.push_back(point);
  }
  rows_ = gather(shared.order(), points_);
}

// A value computed from dot products is wrong by a few roundings of ½‖x‖², and one computed from
// differences by the rounding of the coordinates, which grows as ‖x‖ alone. The Laplace
// kernel's root turns the first error into one that grows as ‖x‖ too.
double Gram::single_error() {
  const auto& points = shared_.points<float>(team_);
  double largest = 0;
  for (const Index point : points_) largest = std::max<double>(largest, -points[point].offset);
  const double near = std::min<double>(largest, Points<float>::kFar);
  const bool has_root = shared_.kernel().type == KernelType::laplace;
  const double of_products = has_root ? 4 * std::sqrt(near) : 2 * near;
  return std::numeric_limits<float>::epsilon() * (2 + of_products + std::sqrt(largest));
}

template <class T>
SymmetricMatrix<T>& Gram::matrix() {
  auto& matrix = std::get<std::unique_ptr<SymmetricMatrix<T>>>(matrices_);
  if (matrix) return *matrix;
  if constexpr (std::is_same_v<T, double>) {
    if (shared_.kernel().type == KernelType::precomputed) {
      const Rows& values = shared_.rows();
      matrix = std::make_unique<StoredMatrix<T>>(values.values, values.n_columns, rows_, team_);
      return *matrix;
    }
  }
  if (shared_.caches()) {
    matrix = std::make_unique<CachedMatrix<T>>(shared_, points_, ranges_, team_);
  } else {
    matrix = std::make_unique<ComputedMatrix<T>>(shared_, points_, team_);
  }
  return *matrix;
}

template <class T>
LazyLines<T>& Gram::lines() {
  auto& lines = std::get<std::optional<KernelLines<T>>>(lines_);
  if (!lines) {
    // The budget allows for one precision at a time.
    std::get<std::is_same_v<T, float> ? 1 : 0>(lines_).reset();
    lines.emplace(shared_.layout(), shared_.points<T>(team_), points_);
  }
  return *lines;
}

void Gram::add_exact(Indices rows, const double* coef, Indices targets, double* out) {
  if (!has_single()) return matrix<double>().add(rows, coef, targets, out);
  const KernelLayout& layout = shared_.layout();
  const Points<double> queries(layout, shared_.rows(), gather(rows_, rows), team_);
  Blocks<double> blocks(layout, team_);

  // Between rows that are also targets, each value serves twice.
  std::vector<Index> both, only_rows, both_targets, only_targets;
  std::size_t r = 0;
  for (const Index t : index_range(0, targets.size())) {
    while (r < rows.size() && rows[r] < targets[t]) only_rows.push_back(static_cast<Index>(r++));
    const bool is_row = r < rows.size() && rows[r] == targets[t];
    if (is_row) both.push_back(static_cast<Index>(r++));
    (is_row ? both_targets : only_targets).push_back(t);
  }
  while (r < rows.size()) only_rows.push_back(static_cast<Index>(r++));
  const std::vector<double> all_coef(coef, coef + rows.size());
  std::vector<double> sums(both.size(), 0.0);
  blocks.add_within({queries, both}, gather(all_coef, both).data(), sums.data());
  const auto only_coef = gather(all_coef, only_rows);
  blocks.add({queries, only_rows},
             Coefficients<double>(Rows::dense(only_coef.data(), only_coef.size(), 1)),
             {queries, both}, sums.data());
  for (std::size_t k = 0; k < both.size(); ++k) out[both_targets[k]] += sums[k];

  const auto all = index_range(0, rows.size());
  const Coefficients<double> terms(Rows::dense(coef, rows.size(), 1));
  sums.assign(only_targets.size(), 0.0);
  for_each_batch(layout, shared_.rows(), gather(gather(rows_, targets), only_targets), rows.size(),
                 team_, [&](Blocks<double>& own, Blocks<double>::Side batch, std::size_t first) {
                   own.add({queries, all}, terms, batch, &sums[first]);
                 });
  for (std::size_t k = 0; k < sums.size(); ++k) out[only_targets[k]] += sums[k];
}

template LazyLines<float>& Gram::lines();
template LazyLines<double>& Gram::lines();
template SymmetricMatrix<float>& Gram::matrix();
template SymmetricMatrix<double>& Gram::matrix();

}  // namespace pytsvm
