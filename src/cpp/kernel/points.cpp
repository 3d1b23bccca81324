#include "kernel/points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/require.hpp"

namespace pytsvm {
namespace {

// Rows are converted in batches of about this many entries.
constexpr std::size_t kBatchEntries = 1 << 16;

// Writes the non-zeros of (x − centre)·scale and returns their number, in time that does not
// depend on the number of columns.
template <class T>
std::size_t shift_sparse(const KernelLayout& layout, const Rows& rows, Index row, T* values,
                         Index* columns) {
  const Centre& centre = layout.centre;
  std::size_t count = 0;
  std::size_t next = 0;
  const auto add = [&](Index column, double shifted) {
    const auto value = static_cast<T>(shifted * layout.scale);
    if (value == 0) return;
    values[count] = value;
    columns[count++] = column;
  };
  const auto add_centre_before = [&](std::size_t end) {
    for (; next < centre.columns.size() && static_cast<std::size_t>(centre.columns[next]) < end;
         ++next) {
      add(centre.columns[next], -centre.values[next]);
    }
  };
  rows.for_each(row, [&](std::size_t column, double value) {
    add_centre_before(column);
    const auto at = static_cast<Index>(column);
    const bool centred = next < centre.columns.size() && centre.columns[next] == at;
    add(at, centred ? value - centre.values[next++] : value);
  });
  add_centre_before(layout.n_columns);
  return count;
}

// The same for a row of moderate length, which stays dense if that suits it.
template <class T>
std::size_t shift_dense(const KernelLayout& layout, const double* x, T* values, Index* columns) {
  const std::size_t length = layout.n_columns;
  const double* centre = layout.dense_centre.data();
  const double scale = layout.scale;
  for (std::size_t f = 0; f < length; ++f) values[f] = static_cast<T>((x[f] - centre[f]) * scale);
  std::uint32_t n_non_zeros = 0;
  for (std::size_t f = 0; f < length; ++f) n_non_zeros += values[f] != 0;
  if (!layout.prefers_sparse(n_non_zeros)) return length;
  std::size_t count = 0;
  for (std::size_t f = 0; f < length; ++f) {
    const T value = values[f];
    values[count] = value;
    columns[count] = static_cast<Index>(f);
    count += value != 0;
  }
  return count;
}

// −½‖x‖², held above a floor at which no sum with a dot product overflows.
template <class T>
T radial_offset(const T* values, std::size_t count) {
  constexpr double kLargest = std::numeric_limits<T>::max();
  double sums[4] = {};
  std::size_t k = 0;
  for (; k + 4 <= count; k += 4) {
    for (std::size_t l = 0; l < 4; ++l) sums[l] += double{values[k + l]} * values[k + l];
  }
  for (; k < count; ++k) sums[0] += double{values[k]} * values[k];
  const double half_norm = 0.5 * ((sums[0] + sums[1]) + (sums[2] + sums[3]));
  if (half_norm < kLargest / 4) return static_cast<T>(-half_norm);
  if constexpr (sizeof(T) == sizeof(double)) {
    for (k = 0; k < count; ++k) require(std::abs(values[k]) < kLargest * 1e-12, kOverflow);
  }
  return static_cast<T>(-kLargest / 4);
}

}  // namespace

template <class T>
Points<T>::Points(const KernelLayout& layout, const Rows& rows, Indices subset, Team& team)
    : rows_(subset.size()) {
  const std::size_t length =
      1 +
      (layout.inverted ? rows.n_stored() / std::max<std::size_t>(rows.n_rows, 1) : rows.n_columns);
  const std::size_t batch = n_pieces(kBatchEntries, length);
  storage_.resize(n_pieces(subset.size(), batch));
  std::vector<Scratch> scratch(team.size());
  team.run(storage_.size(), 4.0 * static_cast<double>(subset.size() * length),
           [&](std::size_t task, std::size_t worker) {
             convert(layout, rows, subset.part(task * batch, batch), &rows_[task * batch],
                     storage_[task], scratch[worker]);
           });
}

template <class T>
void Points<T>::assign(const KernelLayout& layout, const Rows& row) {
  storage_[0].values.reserve(layout.most_entries(row));
  storage_[0].columns.reserve(layout.most_entries(row));
  const Index first = 0;
  convert(layout, row, {&first, 1}, rows_.data(), storage_[0], scratch_);
}

template <class T>
void Points<T>::convert(const KernelLayout& layout, const Rows& rows, Indices subset,
                        simd::Row<T>* out, Storage& storage, Scratch& scratch) {
  const auto is_sparse = [&](std::size_t length) {
    return layout.inverted || length < layout.n_columns;
  };
  std::size_t n_values = 0;
  std::size_t n_columns = 0;
  for (std::size_t i = 0; i < subset.size(); ++i) {
    const Rows row = rows.slice(subset[i], subset[i] + 1);
    const std::size_t most = layout.most_entries(row);
    if (scratch.values.size() < n_values + most) scratch.values.resize(n_values + most);
    if (scratch.columns.size() < n_columns + most) scratch.columns.resize(n_columns + most);
    T* values = scratch.values.data() + n_values;
    Index* columns = scratch.columns.data() + n_columns;
    std::size_t length;
    if (layout.inverted) {
      length = shift_sparse(layout, row, 0, values, columns);
    } else if (row.is_sparse()) {
      scratch.shifted.assign(layout.n_columns, 0.0);
      row.for_each(0, [&](std::size_t column, double value) { scratch.shifted[column] = value; });
      length = shift_dense(layout, scratch.shifted.data(), values, columns);
    } else {
      length = shift_dense(layout, row.values, values, columns);
    }
    out[i].length = static_cast<std::uint32_t>(length);
    out[i].offset = layout.kernel.is_radial() ? radial_offset(values, length) : 0;
    n_values += length;
    if (is_sparse(length)) n_columns += length;
  }
  T* values = storage.values.reserve(n_values);
  Index* columns = storage.columns.reserve(n_columns);
  std::copy_n(scratch.values.begin(), n_values, values);
  std::copy_n(scratch.columns.begin(), n_columns, columns);
  for (std::size_t i = 0; i < subset.size(); ++i) {
    out[i].values = values;
    values += out[i].length;
    out[i].columns = is_sparse(out[i].length) ? columns : nullptr;
    if (is_sparse(out[i].length)) columns += out[i].length;
  }
}

template class Points<float>;
template class Points<double>;

}  // namespace pytsvm
