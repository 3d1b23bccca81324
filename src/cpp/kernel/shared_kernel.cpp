#include "kernel/shared_kernel.hpp"

#include <cmath>
#include <utility>

#include "runtime/require.hpp"

namespace pytsvm {

SharedKernel::SharedKernel(const Kernel& kernel, const Rows& rows, std::vector<Index> order)
    : kernel_(kernel), rows_(rows), order_(std::move(order)) {
  if (kernel.type == KernelType::precomputed) {
    require(!rows.is_sparse() && rows.n_rows == rows.n_columns,
            "a precomputed kernel must be a dense, square matrix");
  } else {
    layout_.emplace(kernel, rows, order_);
  }
}

double SharedKernel::scale() const {
  if (kernel_.is_radial() || kernel_.type == KernelType::sigmoid) return 1;
  const std::size_t stride = n_pieces(order_.size(), 64);
  double sum = 0;
  for (std::size_t k = 0; k < order_.size(); k += stride) {
    double value = 0;
    if (kernel_.type == KernelType::precomputed) {
      value = rows_.values[order_[k] * (rows_.n_columns + 1)];
    } else {
      rows_.for_each(order_[k], [&](std::size_t, double x) { value += x * x; });
    }
    if (kernel_.type == KernelType::poly) {
      value = std::pow(kernel_.gamma * value + kernel_.coef0, kernel_.degree);
    }
    sum += std::abs(value);
  }
  return sum / static_cast<double>(n_pieces(order_.size(), stride));
}

bool SharedKernel::worth_caching() const {
  // A stored row is first written, and later read whole even when few of its entries are wanted.
  constexpr double kMargin = 6;
  return layout_ && layout_->cycles_per_value > kMargin * kCyclesPerByte * sizeof(float);
}

void SharedKernel::enable_cache(double bytes) {
  caches_ = true;
  bytes_left_ = bytes;
}

template <class T>
const Points<T>& SharedKernel::points(Team& team) {
  auto& prepared = std::get<Prepared<T>>(prepared_);
  const std::lock_guard<std::mutex> lock(prepared.mutex);
  if (!prepared.points) prepared.points.emplace(*layout_, rows_, order_, team);
  return *prepared.points;
}

template <class T>
std::shared_ptr<RowCache<T>> SharedKernel::cache(Range rows, Range columns) {
  const auto make = [&] { return std::make_shared<RowCache<T>>(rows, columns, bytes_left_); };
  if (rows.begin != columns.begin) return make();
  auto& kept = std::get<Prepared<T>>(prepared_).within[{rows.begin, rows.end}];
  if (!kept) kept = make();
  return kept;
}

template const Points<float>& SharedKernel::points(Team&);
template const Points<double>& SharedKernel::points(Team&);
template std::shared_ptr<RowCache<float>> SharedKernel::cache(Range, Range);
template std::shared_ptr<RowCache<double>> SharedKernel::cache(Range, Range);

}  // namespace pytsvm
