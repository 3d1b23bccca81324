#include <pybind11/stl.h>

#include <utility>

#include "bindings/matrix.hpp"
#include "bindings/scipy_blas.hpp"
#include "bindings/settings.hpp"
#include "pytsvm/qp.hpp"

namespace pytsvm::bindings {
namespace {

using namespace py::literals;

// The first fit fills the table, under the GIL, so that predicting needs no SciPy. A static with an
// initialiser would hold a lock during the import, which a fork could inherit.
const Blas* blas_table() {
  static Blas table;
  static bool is_filled = false;
  if (!is_filled) {
    const Blas found = scipy_blas();
    if (!std::exchange(is_filled, true)) table = found;
  }
  return &table;
}

const char* status_name(const QPResult& result) {
  switch (result.status) {
    case Status::converged:
      return "converged";
    case Status::iteration_limit:
      return "iteration_limit";
    case Status::unbounded:
      return "unbounded";
    case Status::stalled:
      break;
  }
  return "stalled";
}

QPResult solve(const Kernel& kernel, const py::object& matrix, const Array<double>& p,
               const Array<double>& lower, const Array<double>& upper,
               const Array<double>& diagonal, bool has_bias, const HeldSettings& held, double sum,
               const Array<double>& epsilon, std::optional<double> absolute_sum,
               const Array<Index>& rows) {
  const HeldRows x(matrix);
  const QP problem{to_vector(p),        to_vector(lower), to_vector(upper),
                   to_vector(diagonal), has_bias,         sum,
                   to_vector(epsilon),  absolute_sum,     to_vector(rows)};
  const py::gil_scoped_release release;
  return solve_qp(kernel, x.rows(), problem, held.settings);
}

}  // namespace

HeldSettings::HeldSettings(double tol, std::int64_t max_iter, double cache_size, bool shrinking,
                           int n_threads, py::object progress_, py::object prepare_thread_)
    : progress(std::move(progress_)),
      prepare_thread(std::move(prepare_thread_)),
      settings{tol,       max_iter,     cache_size,
               shrinking, blas_table(), interruptible(n_threads, progress)} {
  settings.check();
  if (prepare_thread.is_none()) return;
  settings.execution.prepare_thread = [prepare = py::handle(prepare_thread)] {
    const py::gil_scoped_acquire gil;
    try {
      prepare();
    } catch (py::error_already_set& error) {
      error.discard_as_unraisable("preparing a solver's thread");
    }
  };
}

void bind_solver(py::module_& module) {
  py::class_<HeldSettings>(module, "Settings")
      .def(py::init<double, std::int64_t, double, bool, int, py::object, py::object>(),
           py::kw_only(), "tol"_a = 1e-3, "max_iter"_a = -1, "cache_size"_a = 200.0,
           "shrinking"_a = true, "n_threads"_a = 1, "progress"_a = py::none(),
           "prepare_thread"_a = py::none());
  py::class_<QPResult>(module, "Solution")
      .def_property_readonly("beta", [](const QPResult& r) { return to_array(r.beta); })
      .def_property_readonly("values", [](const QPResult& r) { return to_array(r.values); })
      .def_property_readonly("weights", [](const QPResult& r) { return to_array(r.weights); })
      .def_property_readonly("status", &status_name)
      .def_readonly("bias", &QPResult::bias)
      .def_readonly("tube", &QPResult::tube)
      .def_readonly("objective", &QPResult::objective)
      .def_readonly("kkt_violation", &QPResult::kkt_violation)
      .def_readonly("n_iter", &QPResult::n_iter);
  module.def("solve_qp", &solve, "kernel"_a, "X"_a, "p"_a, "lower"_a, "upper"_a, "diagonal"_a,
             "has_bias"_a, "settings"_a, "sum"_a = 0.0, "epsilon"_a = Array<double>(0),
             "absolute_sum"_a = py::none(), "rows"_a = Array<Index>(0));
}

}  // namespace pytsvm::bindings
