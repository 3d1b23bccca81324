#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <vector>

#include "pytsvm/rows.hpp"

namespace pytsvm {

// A read-only view of consecutive elements.
template <class T>
class Span {
 public:
  Span() = default;
  Span(const T* data, std::size_t size) : data_(data), size_(size) {}
  Span(const std::vector<T>& vector) : Span(vector.data(), vector.size()) {}

  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T& operator[](std::size_t i) const { return data_[i]; }

  // At most `count` elements, from `from` on.
  Span part(std::size_t from, std::size_t count) const {
    return {data_ + from, std::min(count, size_ - from)};
  }

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
};

using Indices = Span<Index>;

inline std::vector<Index> index_range(std::size_t begin, std::size_t end) {
  std::vector<Index> indices(end - begin);
  std::iota(indices.begin(), indices.end(), static_cast<Index>(begin));
  return indices;
}

template <class T>
std::vector<T> gather(const std::vector<T>& values, Indices at) {
  std::vector<T> picked(at.size());
  for (std::size_t i = 0; i < at.size(); ++i) picked[i] = values[at[i]];
  return picked;
}

// The start of each line of a row-major matrix.
template <class T>
std::vector<T*> lines_of(T* values, std::size_t n_lines, std::size_t stride) {
  std::vector<T*> lines(n_lines);
  for (std::size_t i = 0; i < n_lines; ++i) lines[i] = values + i * stride;
  return lines;
}

constexpr std::size_t n_pieces(std::size_t count, std::size_t piece) {
  return (count + piece - 1) / piece;
}

constexpr std::size_t round_up(std::size_t count, std::size_t piece) {
  return n_pieces(count, piece) * piece;
}

}  // namespace pytsvm
