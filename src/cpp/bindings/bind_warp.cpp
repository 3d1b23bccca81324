#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "bindings/matrix.hpp"
#include "bindings/settings.hpp"
#include "models/piecewise_linear.hpp"
#include "runtime/require.hpp"
#include "runtime/span.hpp"
#include "warp/warp.hpp"

namespace pytsvm::bindings {
namespace {

using namespace py::literals;

py::tuple learn_warp(const py::object& matrix, const Array<double>& targets, bool has_classes,
                     const Array<double>& weights, const Array<Index>& units,
                     const Array<Index>& sources, std::uint64_t seed, const HeldSettings& held) {
  const HeldRows x(matrix);
  const warp::Table table{x.rows(),           has_classes,      to_vector(targets),
                          to_vector(weights), to_vector(units), to_vector(sources)};
  std::vector<warp::Curve> learnt;
  {
    const py::gil_scoped_release release;
    learnt = warp::learn(table, seed, held.settings);
  }
  std::vector<std::int64_t> offsets{0};
  std::vector<double> knots, values;
  for (const warp::Curve& curve : learnt) {
    knots.insert(knots.end(), curve.knots.begin(), curve.knots.end());
    values.insert(values.end(), curve.values.begin(), curve.values.end());
    offsets.push_back(static_cast<std::int64_t>(knots.size()));
  }
  return py::make_tuple(to_array(offsets), to_array(knots), to_array(values));
}

Array<double> map_columns(const py::object& matrix, const Array<std::int64_t>& offsets,
                          const Array<double>& knots, const Array<double>& values, int n_threads) {
  const HeldRows x(matrix);
  const Rows& rows = x.rows();
  const std::vector<std::int64_t> starts = to_vector(offsets);
  require(
      starts.size() == rows.n_columns + 1 && starts.front() == 0 && starts.back() == knots.size() &&
          knots.size() == values.size() &&
          std::adjacent_find(starts.begin(), starts.end(), std::greater_equal<>()) == starts.end(),
      "there must be knots and as many values for each column");
  if (rows.is_sparse()) rows.check();
  Array<double> mapped = rows.is_sparse() ? Array<double>(static_cast<py::ssize_t>(rows.n_stored()))
                                          : Array<double>({rows.n_rows, rows.n_columns});
  double* const out = mapped.mutable_data();
  const double *all_knots = knots.data(), *all_values = values.data();
  {
    const py::gil_scoped_release release;
    constexpr std::size_t kRowsInTask = 256;
    Team team(interruptible(n_threads));
    team.run(n_pieces(rows.n_rows, kRowsInTask), 50.0 * static_cast<double>(rows.n_stored()),
             [&](std::size_t task, std::size_t) {
               const std::size_t first = task * kRowsInTask;
               double* next = out + rows.slice(0, first).n_stored();
               for (std::size_t i = first; i < std::min(first + kRowsInTask, rows.n_rows); ++i) {
                 rows.for_each(i, [&](std::size_t column, double value) {
                   const std::int64_t start = starts[column];
                   const auto count = static_cast<std::size_t>(starts[column + 1] - start);
                   *next++ = piecewise_linear(all_knots + start, all_values + start, count, value);
                 });
               }
             });
  }
  return mapped;
}

}  // namespace

void bind_warp(py::module_& module) {
  module.def("learn_warp", &learn_warp, "X"_a, "targets"_a, "has_classes"_a, "weights"_a, "units"_a,
             "sources"_a, "seed"_a, "settings"_a);
  module.def("piecewise_linear", &map_columns, "X"_a, "offsets"_a, "knots"_a, "values"_a,
             "n_threads"_a = 1);
}

}  // namespace pytsvm::bindings
