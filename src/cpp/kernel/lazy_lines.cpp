#include "kernel/lazy_lines.hpp"

#include <algorithm>

namespace pytsvm {

template <class T>
KernelLines<T>::KernelLines(const KernelLayout& layout, const Points<T>& points, Indices subset)
    : panels_(n_pieces(subset.size(), Panel<T>::capacity(layout))) {
  const std::size_t capacity = Panel<T>::capacity(layout);
  for (std::size_t k = 0; k < panels_.size(); ++k) {
    panels_[k].pack(layout, points, subset.part(k * capacity, capacity));
  }
  this->reset(subset.size(), [this, &layout, &points, subset](std::size_t line, T* out) {
    const QueryTile<T> query(points, subset.part(line, 1));
    std::size_t length = 0;
    for (Panel<T>& panel : panels_) {
      panel.products(query, out + length);
      length += panel.width();
    }
    apply_kernel(layout.kernel, out, length);
    std::fill(out + length, out + this->stride(), T(0));
  });
}

template class KernelLines<float>;
template class KernelLines<double>;

}  // namespace pytsvm
