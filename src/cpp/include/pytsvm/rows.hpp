#pragma once

#include <cstddef>
#include <cstdint>

namespace pytsvm {

// The number of a row or a column.
using Index = std::int32_t;

// A view of a matrix of finite numbers whose rows are samples. It owns nothing.
struct Rows {
  std::size_t n_rows = 0;
  std::size_t n_columns = 0;
  const double* values = nullptr;
  const std::int64_t* offsets = nullptr;  // null when dense
  const Index* columns = nullptr;

  // Row-major, with no gaps.
  static Rows dense(const double* values, std::size_t n_rows, std::size_t n_columns) {
    return {n_rows, n_columns, values, nullptr, nullptr};
  }

  // Compressed sparse rows, with the columns of each row strictly increasing.
  static Rows sparse(const double* values, const std::int64_t* offsets, const Index* columns,
                     std::size_t n_rows, std::size_t n_columns) {
    return {n_rows, n_columns, values, offsets, columns};
  }

  bool is_sparse() const { return offsets != nullptr; }

  std::size_t n_stored() const {
    return is_sparse() ? static_cast<std::size_t>(offsets[n_rows] - offsets[0])
                       : n_rows * n_columns;
  }

  // The rows from `begin` up to `end`.
  Rows slice(std::size_t begin, std::size_t end) const {
    return is_sparse() ? sparse(values, offsets + begin, columns, end - begin, n_columns)
                       : dense(values + begin * n_columns, end - begin, n_columns);
  }

  // Calls visit(column, value) for each stored entry of a row, in order.
  template <class Visit>
  void for_each(std::size_t row, Visit&& visit) const {
    if (is_sparse()) {
      for (auto at = offsets[row]; at < offsets[row + 1]; ++at) {
        visit(static_cast<std::size_t>(columns[at]), values[at]);
      }
    } else {
      const double* x = values + row * n_columns;
      for (std::size_t column = 0; column < n_columns; ++column) visit(column, x[column]);
    }
  }

  // Throws std::invalid_argument unless the view is well formed and every value is finite.
  void check() const;
};

}  // namespace pytsvm
