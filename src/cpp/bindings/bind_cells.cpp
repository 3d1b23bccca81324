#include <vector>

#include "bindings/matrix.hpp"
#include "cells/centres.hpp"
#include "cells/copies.hpp"
#include "cells/partition.hpp"
#include "runtime/require.hpp"

namespace pytsvm::bindings {
namespace {

using namespace py::literals;

bool has_length(const py::array& array, std::size_t length) {
  return array.ndim() == 1 && static_cast<std::size_t>(array.size()) == length;
}

Array<Index> route(const Router& router, const py::object& matrix, int n_threads) {
  const HeldRows x(matrix);
  Array<Index> cells(static_cast<py::ssize_t>(x.rows().n_rows));
  Index* out = cells.mutable_data();
  {
    const py::gil_scoped_release release;
    router.route(x.rows(), out, interruptible(n_threads));
  }
  return cells;
}

Array<Index> serving(const Router& router, const Array<double>& margins, const py::object& matrix,
                     int n_threads) {
  const HeldRows x(matrix);
  require(has_length(margins, router.n_cells()), "there must be one margin for each centre");
  Array<Index> cells({x.rows().n_rows, Router::kMostNeighbours});
  Index* out = cells.mutable_data();
  {
    const py::gil_scoped_release release;
    serving_cells(router, margins.data(), x.rows(), out, interruptible(n_threads));
  }
  return cells;
}

py::tuple partition(const Router& router, const py::object& matrix, const Array<double>& weights,
                    std::size_t least_rows, int n_threads, const py::object& progress) {
  const HeldRows x(matrix);
  require(has_length(weights, 0) || has_length(weights, x.rows().n_rows),
          "there must be one weight for each row, or none");
  Partition found;
  {
    const py::gil_scoped_release release;
    found = partition_rows(router, x.rows(), weights.size() > 0 ? weights.data() : nullptr,
                           least_rows, interruptible(n_threads, progress));
  }
  return py::make_tuple(to_array(found.margins), to_array(found.starts), to_array(found.rows));
}

py::tuple merged_copies(const py::object& matrix, const Array<Index>& labels,
                        const Array<double>& given_weights, const Array<double>& given_targets,
                        std::size_t most) {
  const HeldRows x(matrix);
  const std::size_t n_rows = x.rows().n_rows;
  require(has_length(labels, n_rows) && has_length(given_weights, n_rows) &&
              (has_length(given_targets, 0) || has_length(given_targets, n_rows)),
          "there must be one label, weight and target for each row");
  Array<double> weights(given_weights.size(), given_weights.data());
  Array<double> targets(given_targets.size(), given_targets.data());
  double* weight_values = weights.mutable_data();
  double* target_values = targets.size() > 0 ? targets.mutable_data() : nullptr;
  {
    const py::gil_scoped_release release;
    merge_copies(x.rows(), labels.data(), weight_values, target_values, most, interruptible(1));
  }
  return py::make_tuple(weights, targets);
}

Array<double> centres_of(const py::object& matrix, double rows_per_cell, int n_threads) {
  const HeldRows sample(matrix);
  std::vector<double> centres;
  {
    const py::gil_scoped_release release;
    centres = find_centres(sample.rows(), rows_per_cell, interruptible(n_threads));
  }
  const std::size_t n_columns = sample.rows().n_columns;
  return Array<double>({centres.size() / n_columns, n_columns}, centres.data());
}

}  // namespace

void bind_cells(py::module_& module) {
  py::class_<Router>(module, "Router")
      .def(py::init([](const py::object& centres) { return Router(HeldRows(centres).rows()); }),
           "centres"_a)
      .def("route", &route, "X"_a, "n_threads"_a = 1)
      .def("serving", &serving, "margins"_a, "X"_a, "n_threads"_a = 1)
      .def("partition", &partition, "X"_a, "weights"_a, "least_rows"_a, "n_threads"_a = 1,
           "progress"_a = py::none());
  module.def("merge_copies", &merged_copies, "X"_a, "labels"_a, "weights"_a, "targets"_a, "most"_a);
  module.def("find_centres", &centres_of, "sample"_a, "rows_per_cell"_a, "n_threads"_a = 1);
}

}  // namespace pytsvm::bindings
