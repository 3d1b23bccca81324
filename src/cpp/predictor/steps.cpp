#include "predictor/steps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

#include "kernel/simd/loops.hpp"
#include "models/piecewise_linear.hpp"
#include "runtime/require.hpp"

namespace pytsvm {
namespace {

bool is_gap(double value, double marker) {
  return std::isnan(marker) ? std::isnan(value) : value == marker;
}

// A step that replaces each value by function(column, value).
template <class Function>
Step entrywise_step(std::size_t width, bool keeps_zeros, Function function) {
  return {width, width,
          [width, keeps_zeros, function = std::move(function)](const Rows& row, OwnedRows& result,
                                                               StepMemory& memory) {
            if (row.is_sparse() && keeps_zeros) {
              result.start_sparse_row(width);
              row.for_each(0,
                           [&](std::size_t j, double x) { result.extend_row(j, function(j, x)); });
              return;
            }
            const double* x = memory.dense_values(row);
            double* out = result.start_dense_row(width);
            for (std::size_t j = 0; j < width; ++j) out[j] = function(j, x[j]);
          }};
}

// The same, for a function that differs from column to column.
template <class Function>
Step columnwise_step(std::size_t width, Function function) {
  bool keeps_zeros = true;
  for (std::size_t j = 0; j < width && keeps_zeros; ++j) keeps_zeros = function(j, 0.0) == 0;
  return entrywise_step(width, keeps_zeros, std::move(function));
}

double value_at(const Rows& row, Index column) {
  if (!row.is_sparse()) return row.values[column];
  const Index* end = row.columns + row.offsets[1];
  const Index* found = std::lower_bound(row.columns + row.offsets[0], end, column);
  return found != end && *found == column ? row.values[found - row.columns] : 0;
}

}  // namespace

const double* StepMemory::dense_values(const Rows& row) {
  if (!row.is_sparse()) return row.values;
  dense_.assign(row.n_columns, 0.0);
  row.for_each(0, [&](std::size_t j, double x) { dense_[j] = x; });
  return dense_.data();
}

StepMemory& StepMemory::inner() {
  if (!inner_) inner_ = std::make_unique<StepMemory>();
  return *inner_;
}

std::size_t width_after(const Steps& steps, std::size_t n_inputs) {
  std::size_t width = n_inputs;
  for (const Step& step : steps) {
    if (step.n_inputs != width) {
      throw std::invalid_argument("a step takes " + std::to_string(step.n_inputs) +
                                  " columns, but is given " + std::to_string(width));
    }
    width = step.n_outputs;
    require(width <= static_cast<std::size_t>(std::numeric_limits<Index>::max()),
            "a step gives too many columns");
  }
  return width;
}

Rows apply_steps(const Steps& steps, Rows row, StepMemory& memory) {
  for (std::size_t i = 0; i < steps.size(); ++i) {
    OwnedRows& result = memory.results[i % 2];
    steps[i].apply(row, result, memory);
    row = result.view();
  }
  return row;
}

Step select_step(std::size_t width, std::vector<Index> columns) {
  for (const Index column : columns) {
    require(column >= 0 && static_cast<std::size_t>(column) < width,
            "a step selects a column that does not exist");
  }
  const bool is_rising =
      std::adjacent_find(columns.begin(), columns.end(), std::greater_equal<>()) == columns.end();
  return {width, columns.size(),
          [columns, is_rising](const Rows& row, OwnedRows& result, StepMemory&) {
            if (row.is_sparse() && is_rising) {
              result.start_sparse_row(columns.size());
              row.for_each(0, [&](std::size_t j, double x) {
                const auto [found, end] =
                    std::equal_range(columns.begin(), columns.end(), static_cast<Index>(j));
                if (found != end) result.extend_row(found - columns.begin(), x);
              });
              return;
            }
            double* out = result.start_dense_row(columns.size());
            for (const Index column : columns) *out++ = value_at(row, column);
          }};
}

Step fill_step(double marker, std::vector<double> values) {
  const std::size_t width = values.size();
  return columnwise_step(width, [marker, values = std::move(values)](std::size_t j, double x) {
    return is_gap(x, marker) ? values[j] : x;
  });
}

Step gaps_step(std::size_t width, double marker) {
  return entrywise_step(width, marker != 0,
                        [marker](std::size_t, double x) { return is_gap(x, marker) ? 1.0 : 0.0; });
}

Step affine_step(std::size_t width, Affine parts) {
  bool has_part = false;
  for (const auto* part : {&parts.subtract, &parts.divide, &parts.multiply, &parts.add}) {
    require(part->empty() || part->size() == width, "an affine step needs a value for each column");
    has_part = has_part || !part->empty();
  }
  if (!has_part) return entrywise_step(width, true, [](std::size_t, double x) { return x; });
  return columnwise_step(width, [parts = std::move(parts)](std::size_t j, double x) {
    if (!parts.subtract.empty()) x -= parts.subtract[j];
    if (!parts.divide.empty()) x /= parts.divide[j];
    if (!parts.multiply.empty()) x *= parts.multiply[j];
    if (!parts.add.empty()) x += parts.add[j];
    return x;
  });
}

Step clip_step(std::size_t width, double low, double high) {
  require(low <= high, "a step clips to an empty range");
  return entrywise_step(width, low <= 0 && 0 <= high,
                        [low, high](std::size_t, double x) { return std::clamp(x, low, high); });
}

Step project_step(std::size_t width, std::vector<double> matrix, std::vector<double> offset) {
  const std::size_t n_outputs = offset.size();
  require(n_outputs > 0 && matrix.size() == width * n_outputs,
          "a projection needs a row of its matrix for each offset");
  return {width, n_outputs,
          [width, matrix = std::move(matrix), offset = std::move(offset)](
              const Rows& row, OwnedRows& result, StepMemory& memory) {
            const double* x = memory.dense_values(row);
            double* out = result.start_dense_row(offset.size());
            for (std::size_t c = 0; c < offset.size(); ++c) {
              out[c] = simd::loops<double>().dot(matrix.data() + c * width, x, width) - offset[c];
            }
          }};
}

Step piecewise_linear_step(std::vector<Index> offsets, std::vector<double> knots,
                           std::vector<double> values) {
  const auto rises = [](auto begin, auto end) {
    return std::adjacent_find(begin, end, [](auto a, auto b) { return !(a < b); }) == end;
  };
  require(!offsets.empty() && offsets[0] == 0 && rises(offsets.begin(), offsets.end()) &&
              static_cast<std::size_t>(offsets.back()) == knots.size() &&
              values.size() == knots.size(),
          "a piecewise-linear map needs one or more knots for each column, each with a value");
  const std::size_t width = offsets.size() - 1;
  for (std::size_t j = 0; j < width; ++j) {
    require(!std::isnan(knots[offsets[j]]) &&
                rises(knots.begin() + offsets[j], knots.begin() + offsets[j + 1]),
            "the knots of a piecewise-linear map must rise");
  }
  return columnwise_step(width, [offsets = std::move(offsets), knots = std::move(knots),
                                 values = std::move(values)](std::size_t j, double x) {
    return piecewise_linear(&knots[offsets[j]], &values[offsets[j]], offsets[j + 1] - offsets[j],
                            x);
  });
}

Step branches_step(std::size_t width, std::vector<Steps> branches) {
  std::size_t n_outputs = 0;
  for (const Steps& branch : branches) n_outputs += width_after(branch, width);
  return {width, n_outputs,
          [n_outputs, branches = std::move(branches)](const Rows& row, OwnedRows& result,
                                                      StepMemory& memory) {
            if (row.is_sparse()) {
              result.start_sparse_row(n_outputs);
            } else {
              result.start_dense_row(n_outputs);
            }
            std::size_t first = 0;
            for (const Steps& branch : branches) {
              const Rows part = apply_steps(branch, row, memory.inner());
              if (row.is_sparse()) {
                part.for_each(0, [&](std::size_t j, double x) { result.extend_row(first + j, x); });
              } else {
                std::copy_n(part.values, part.n_columns, result.values.data() + first);
              }
              first += part.n_columns;
            }
          }};
}

Step further_columns_step(std::size_t width) {
  return {width, width + 1, [width](const Rows& row, OwnedRows& result, StepMemory&) {
            double square = 0;
            row.for_each(0, [&](std::size_t j, double x) { square += j < width ? 0 : x * x; });
            if (row.is_sparse()) {
              result.start_sparse_row(width + 1);
              row.for_each(0, [&](std::size_t j, double x) {
                if (j < width) result.extend_row(j, x);
              });
              result.extend_row(width, std::sqrt(square));
            } else {
              double* out = result.start_dense_row(width + 1);
              std::copy_n(row.values, width, out);
              out[width] = std::sqrt(square);
            }
          }};
}

}  // namespace pytsvm
