#pragma once

#include <cstdint>
#include <vector>

#include "pytsvm/rows.hpp"

namespace pytsvm {

// A matrix that holds its own numbers. The fields are those of Rows.
struct OwnedRows {
  std::size_t n_rows = 0;
  std::size_t n_columns = 0;
  std::vector<double> values;
  std::vector<std::int64_t> offsets;  // empty when dense
  std::vector<Index> columns;

  static OwnedRows identity(std::size_t size) {
    OwnedRows rows{size, size, std::vector<double>(size, 1.0), {0}, {}};
    for (std::size_t i = 0; i < size; ++i) {
      rows.columns.push_back(static_cast<Index>(i));
      rows.offsets.push_back(static_cast<std::int64_t>(i + 1));
    }
    return rows;
  }

  // The functions below keep the memory that it has, so that using it again allocates nothing.

  // Becomes one dense row, and returns its values for the caller to set.
  double* start_dense_row(std::size_t width) {
    n_rows = 1;
    n_columns = width;
    values.resize(width);
    offsets.clear();
    return values.data();
  }

  // Becomes one sparse row, which extend_row fills from left to right.
  void start_sparse_row(std::size_t width) {
    clear();
    n_rows = 1;
    n_columns = width;
    offsets.assign(2, 0);
  }

  void extend_row(std::size_t column, double value) {
    columns.push_back(static_cast<Index>(column));
    values.push_back(value);
    ++offsets.back();
  }

  void clear() {
    n_rows = 0;
    values.clear();
    offsets.clear();
    columns.clear();
  }

  // Adds a row of `x`, which has the width and the storage of any rows that it holds.
  void append(const Rows& x, std::size_t row) {
    ++n_rows;
    n_columns = x.n_columns;
    if (!x.is_sparse()) {
      values.insert(values.end(), x.values + row * n_columns, x.values + (row + 1) * n_columns);
      return;
    }
    if (offsets.empty()) offsets.push_back(0);
    values.insert(values.end(), x.values + x.offsets[row], x.values + x.offsets[row + 1]);
    columns.insert(columns.end(), x.columns + x.offsets[row], x.columns + x.offsets[row + 1]);
    offsets.push_back(static_cast<std::int64_t>(values.size()));
  }

  Rows view() const {
    return {n_rows, n_columns, values.data(), offsets.empty() ? nullptr : offsets.data(),
            columns.data()};
  }
};

}  // namespace pytsvm
