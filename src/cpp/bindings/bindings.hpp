#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include "pytsvm/settings.hpp"

namespace pytsvm::bindings {

namespace py = pybind11;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

// Runs on `n_threads`, hears Ctrl-C, and reports to `progress`, which must outlive the result.
inline Execution interruptible(int n_threads, py::handle progress = {}) {
  return {n_threads, [progress](double share) {
            const py::gil_scoped_acquire gil;
            if (PyErr_CheckSignals() != 0) throw py::error_already_set();
            if (progress && !progress.is_none()) progress(share);
          }};
}

void bind_bounds(py::module_& module);
void bind_cells(py::module_& module);
void bind_digests(py::module_& module);
void bind_kernel(py::module_& module);
void bind_model(py::module_& module);
void bind_planes(py::module_& module);
void bind_predictor(py::module_& module);
void bind_probability(py::module_& module);
void bind_solver(py::module_& module);
void bind_warp(py::module_& module);

}  // namespace pytsvm::bindings
