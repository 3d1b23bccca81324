#include <pybind11/stl.h>

#include <map>
#include <string>

#include "bindings/matrix.hpp"
#include "pytsvm/expansion.hpp"
#include "runtime/require.hpp"

namespace pytsvm::bindings {
namespace {

using namespace py::literals;

Kernel make_kernel(const std::string& name, double gamma, int degree, double coef0) {
  static const std::map<std::string, KernelType> kTypes = {
      {"linear", KernelType::linear},   {"rbf", KernelType::rbf},
      {"poly", KernelType::poly},       {"sigmoid", KernelType::sigmoid},
      {"laplace", KernelType::laplace}, {"precomputed", KernelType::precomputed}};
  const auto type = kTypes.find(name);
  if (type == kTypes.end()) throw py::value_error("unknown kernel '" + name + "'");
  const Kernel kernel{type->second, gamma, degree, coef0};
  kernel.check();
  return kernel;
}

Expansion make_expansion(const Kernel& kernel, const py::object& rows, const py::object& coef,
                         const Array<double>& intercept) {
  const HeldRows z(rows);
  const HeldRows terms(coef);
  require(static_cast<std::size_t>(intercept.size()) == terms.rows().n_columns,
          "intercept must have one entry for each column of coef");
  const py::gil_scoped_release release;
  return {kernel, z.rows(), terms.rows(), intercept.data()};
}

Array<double> evaluate(const Expansion& expansion, const py::object& matrix, int n_threads) {
  const HeldRows x(matrix);
  Array<double> out({x.rows().n_rows, expansion.n_outputs()});
  double* values = out.mutable_data();
  {
    const py::gil_scoped_release release;
    expansion.evaluate(x.rows(), values, interruptible(n_threads));
  }
  return out;
}

Array<double> matrix_of(const Kernel& kernel, const py::object& left, const py::object& right,
                        int n_threads) {
  const HeldRows x(left);
  const HeldRows z(right);
  Array<double> out({x.rows().n_rows, z.rows().n_rows});
  double* values = out.mutable_data();
  {
    const py::gil_scoped_release release;
    kernel_matrix(kernel, x.rows(), z.rows(), values, interruptible(n_threads));
  }
  return out;
}

}  // namespace

void bind_kernel(py::module_& module) {
  py::class_<Kernel>(module, "Kernel")
      .def(py::init(&make_kernel), "name"_a, "gamma"_a = 1.0, "degree"_a = 3, "coef0"_a = 0.0);
  py::class_<Expansion>(module, "Expansion")
      .def(py::init(&make_expansion), "kernel"_a, "rows"_a, "coef"_a, "intercept"_a)
      .def("evaluate", &evaluate, "X"_a, "n_threads"_a = 1);
  module.def("kernel_matrix", &matrix_of, "kernel"_a, "X"_a, "Z"_a, "n_threads"_a = 1);
  module.def("simd_paths", &simd_paths);
  module.def("simd_path", &simd_path);
}

}  // namespace pytsvm::bindings
