#pragma once

#include <vector>

#include "kernel/points.hpp"

namespace pytsvm {

using simd::kTileHeight;

// At most kTileHeight query rows, sorted by the loop that each needs.
template <class T>
struct QueryTile {
  QueryTile(const Points<T>& points, Indices queries);

  simd::Job<T> jobs[kTileHeight];  // the dense rows, then the sparse ones, then the far ones
  std::size_t n_dense = 0;
  std::size_t n_sparse = 0;
  std::size_t size;
};

// Turns a layout's products into kernel values, in place. `count` is a multiple of kNarrow.
template <class T>
void apply_kernel(const Kernel& kernel, T* tile, std::size_t count);

// One worker's packed target rows, and the tile of their kernel values against some query rows.
// A value's bits depend on its two rows and the layout alone.
template <class T>
class alignas(64) Panel {
 public:
  // The most targets that pack() takes.
  static std::size_t capacity(const KernelLayout& layout) {
    return layout.inverted ? 16 * simd::kWide<T> : simd::kWide<T>;
  }

  void pack(const KernelLayout& layout, const Points<T>& points, Indices targets);

  // Makes room, so that what pack() allocates does not depend on how many of these are zero.
  void reserve(const KernelLayout& layout, std::size_t n_entries);

  // The number of targets, padded to whole vectors.
  std::size_t width() const { return width_; }

  // k(query q, target l) is at [q * width() + l].
  const T* tile(const QueryTile<T>& queries);
  // The same before apply_kernel(), in the caller's memory.
  void products(const QueryTile<T>& queries, T* out);

 private:
  struct Posting {
    Index column;
    Index lane;
    T value;
  };

  void pack_dense();
  void pack_inverted();
  void dense_products(const QueryTile<T>& queries, T* out);
  void inverted_products(const simd::Row<T>& query, T* out) const;

  const KernelLayout* layout_ = nullptr;
  std::vector<const simd::Row<T>*> targets_;
  std::size_t width_ = 0;
  Buffer<T> offsets_;
  Buffer<T> tile_;
  Buffer<T> values_;
  Buffer<T> unpacked_;
  // The inverted layout: the targets' entries, grouped by the lowest bits of their column.
  std::vector<Posting> postings_;
  std::vector<std::size_t> starts_;
  std::size_t bucket_mask_ = 0;
};

}  // namespace pytsvm
