#include "kernel/panel.hpp"

#include <algorithm>
#include <cmath>

namespace pytsvm {
namespace {

// −½‖x − z‖² for two sparse rows.
template <class T>
T sparse_distance(const simd::Row<T>& x, const simd::Row<T>& z) {
  T sum = 0;
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < x.length || j < z.length) {
    const bool in_x = j == z.length || (i < x.length && x.columns[i] <= z.columns[j]);
    const bool in_z = i == x.length || (j < z.length && z.columns[j] <= x.columns[i]);
    const T difference = (in_x ? x.values[i++] : 0) - (in_z ? z.values[j++] : 0);
    sum += difference * difference;
  }
  return T(-0.5) * sum;
}

}  // namespace

template <class T>
QueryTile<T>::QueryTile(const Points<T>& points, Indices queries) : size(queries.size()) {
  std::size_t kinds[kTileHeight];
  for (std::size_t q = 0; q < size; ++q) {
    const simd::Row<T>& row = points[queries[q]];
    kinds[q] = Points<T>::is_far(row) ? 2 : row.columns != nullptr;
    n_dense += kinds[q] == 0;
    n_sparse += kinds[q] == 1;
  }
  std::size_t next[] = {0, n_dense, n_dense + n_sparse};
  for (std::size_t q = 0; q < size; ++q) jobs[next[kinds[q]]++] = {points[queries[q]], q};
}

template <class T>
void Panel<T>::pack(const KernelLayout& layout, const Points<T>& points, Indices targets) {
  layout_ = &layout;
  width_ = round_up(targets.size(), simd::kNarrow<T>);
  if (!layout.inverted && width_ > simd::kNarrow<T>) width_ = simd::kWide<T>;
  std::fill_n(offsets_.reserve(width_), width_, T(0));
  targets_.resize(targets.size());
  for (std::size_t lane = 0; lane < targets.size(); ++lane) {
    targets_[lane] = &points[targets[lane]];
    offsets_[lane] = targets_[lane]->offset;
    Points<T>::prefetch(*targets_[lane]);
  }
  layout.inverted ? pack_inverted() : pack_dense();
}

template <class T>
void Panel<T>::reserve(const KernelLayout& layout, std::size_t n_entries) {
  if (!layout.inverted) return;
  postings_.reserve(n_entries);
  starts_.reserve(2 * std::min(layout.n_columns, 8 * n_entries) + 3);
}

template <class T>
void Panel<T>::pack_dense() {
  const std::size_t width = width_;
  T* values = values_.reserve(layout_->n_columns * width);
  std::fill_n(values, layout_->n_columns * width, T(0));
  for (std::size_t lane = 0; lane < targets_.size(); ++lane) {
    const simd::Row<T> row = *targets_[lane];
    T* out = values + lane;
    if (row.columns == nullptr) {
      for (std::size_t f = 0; f < row.length; ++f) out[f * width] = row.values[f];
    } else {
      for (std::size_t k = 0; k < row.length; ++k) out[row.columns[k] * width] = row.values[k];
    }
  }
}

template <class T>
void Panel<T>::pack_inverted() {
  std::size_t n_entries = 0;
  for (const auto* row : targets_) n_entries += row->length;
  std::size_t n_buckets = 1;
  while (n_buckets < std::min(layout_->n_columns, 8 * n_entries)) n_buckets *= 2;
  bucket_mask_ = n_buckets - 1;
  starts_.assign(n_buckets + 2, 0);
  for (const auto* row : targets_) {
    for (std::size_t k = 0; k < row->length; ++k) ++starts_[(row->columns[k] & bucket_mask_) + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  postings_.resize(n_entries);
  for (std::size_t lane = 0; lane < targets_.size(); ++lane) {
    const simd::Row<T>& row = *targets_[lane];
    for (std::size_t k = 0; k < row.length; ++k) {
      postings_[starts_[(row.columns[k] & bucket_mask_) + 1]++] = {
          row.columns[k], static_cast<Index>(lane), row.values[k]};
    }
  }
}

template <class T>
void Panel<T>::products(const QueryTile<T>& queries, T* out) {
  if (!layout_->inverted) return dense_products(queries, out);
  for (const simd::Job<T>& job : Span(queries.jobs, queries.size)) {
    inverted_products(job.row, out + job.line * width_);
  }
}

template <class T>
const T* Panel<T>::tile(const QueryTile<T>& queries) {
  products(queries, tile_.reserve(kTileHeight * width_));
  apply_kernel(layout_->kernel, tile_.data(), queries.size * width_);
  return tile_.data();
}

template <class T>
void Panel<T>::dense_products(const QueryTile<T>& queries, T* out) {
  const auto& loops = simd::loops<T>();
  const std::size_t length = layout_->n_columns;
  const simd::PanelView<T> view{values_.data(), offsets_.data(), length, width_, out};
  const simd::Job<T>* jobs = queries.jobs;
  if (queries.n_dense > 0) loops.dense_dots(jobs, queries.n_dense, view);
  if (queries.n_sparse > 0) loops.sparse_dots(jobs + queries.n_dense, queries.n_sparse, view);
  if (layout_->kernel.type == KernelType::laplace) {
    loops.redo_near(jobs, queries.n_dense + queries.n_sparse, view);
  }
  for (std::size_t j = queries.n_dense + queries.n_sparse; j < queries.size;) {
    std::size_t end = j;
    while (end < queries.size && jobs[end].row.columns == nullptr) ++end;
    if (end > j) loops.distances(jobs + j, end - j, view);
    if (end == queries.size) return;
    const simd::Row<T>& row = jobs[end].row;
    std::fill_n(unpacked_.reserve(length), length, T(0));
    for (std::size_t k = 0; k < row.length; ++k) unpacked_[row.columns[k]] = row.values[k];
    const simd::Job<T> whole{{unpacked_.data(), nullptr, static_cast<std::uint32_t>(length), 0},
                             jobs[end].line};
    loops.distances(&whole, 1, view);
    j = end + 1;
  }
}

template <class T>
void Panel<T>::inverted_products(const simd::Row<T>& query, T* out) const {
  const T* offsets = offsets_.data();
  const T offset = query.offset;
  for (std::size_t lane = 0; lane < width_; ++lane) out[lane] = offsets[lane] + offset;
  for (std::size_t k = 0; k < query.length; ++k) {
    const Index column = query.columns[k];
    const T value = query.values[k];
    const std::size_t bucket = column & bucket_mask_;
    const Posting* end = postings_.data() + starts_[bucket + 1];
    for (const Posting* entry = postings_.data() + starts_[bucket]; entry != end; ++entry) {
      if (entry->column == column) out[entry->lane] += value * entry->value;
    }
  }
  if (layout_->kernel.type == KernelType::laplace) {
    for (std::size_t lane = 0; lane < targets_.size(); ++lane) {
      const bool is_apart = out[lane] <= simd::kNear<T> * (offsets[lane] + offset);
      if (!is_apart) out[lane] = sparse_distance(query, *targets_[lane]);
    }
    return;
  }
  if (!Points<T>::is_far(query)) return;
  // The sums above are wrong by a small share of the offsets. Take differences wherever that
  // leaves the kernel value above 2^−64.
  const T negligible = -64 + T(1e-3) * offset;
  for (std::size_t lane = 0; lane < targets_.size(); ++lane) {
    if (!(out[lane] < negligible)) out[lane] = sparse_distance(query, *targets_[lane]);
  }
}

template <class T>
void apply_kernel(const Kernel& kernel, T* tile, std::size_t count) {
  const auto gamma = static_cast<T>(kernel.gamma);
  const auto coef0 = static_cast<T>(kernel.coef0);
  switch (kernel.type) {
    case KernelType::rbf:
      return simd::loops<T>().exp2(tile, count);
    case KernelType::laplace:
      return simd::loops<T>().exp2_of_root(tile, count);
    case KernelType::poly:
      return simd::loops<T>().power(tile, count, gamma, coef0, kernel.degree);
    case KernelType::sigmoid:
      return simd::loops<T>().tanh(tile, count, gamma, coef0);
    case KernelType::linear:
    case KernelType::precomputed:
      return;
  }
}

template void apply_kernel(const Kernel&, float*, std::size_t);
template void apply_kernel(const Kernel&, double*, std::size_t);
template struct QueryTile<float>;
template struct QueryTile<double>;
template class Panel<float>;
template class Panel<double>;

}  // namespace pytsvm
