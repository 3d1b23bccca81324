#pragma once

#include <functional>
#include <vector>

#include "kernel/panel.hpp"

namespace pytsvm {

// A square matrix whose lines are each made when they are first asked for, and then kept.
template <class T>
class LazyLines {
 public:
  // Fills all `stride` entries of a line. Those past the last column need only be finite.
  using Make = std::function<void(std::size_t line, T* out)>;

  static std::size_t stride_for(std::size_t size) { return round_up(size, simd::kWide<T>); }

  // Forgets all lines, but keeps their memory.
  void reset(std::size_t size, Make make) {
    make_ = std::move(make);
    lines_.assign(size, nullptr);
    next_ = values_.reserve(size * stride());
  }

  std::size_t size() const { return lines_.size(); }
  std::size_t stride() const { return stride_for(size()); }

  // Null for the lines that are not made yet.
  const T* const* known() const { return lines_.data(); }

  const T* operator[](std::size_t line) {
    if (lines_[line] == nullptr) {
      // They lie in the order in which they were made, so that memory is taken only for those.
      make_(line, next_);
      lines_[line] = next_;
      next_ += stride();
    }
    return lines_[line];
  }

 private:
  Make make_;
  std::vector<const T*> lines_;
  Buffer<T> values_;
  T* next_ = nullptr;
};

// The kernel matrix of some points. They are packed once, so that a single line costs little more
// than its share of a tile.
template <class T>
class KernelLines : public LazyLines<T> {
 public:
  KernelLines(const KernelLayout& layout, const Points<T>& points, Indices subset);
  KernelLines(const KernelLines&) = delete;
  KernelLines& operator=(const KernelLines&) = delete;

 private:
  std::vector<Panel<T>> panels_;
};

}  // namespace pytsvm
