#include "bindings/scipy_blas.hpp"

#include <string>

#include "bindings/bindings.hpp"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "one table serves 32-bit and 64-bit BLAS integers only on a little-endian machine"
#endif

namespace pytsvm::bindings {
namespace {

template <class Function>
void look_up(Function& function, const py::object& table, const std::string& name) {
  function = reinterpret_cast<Function>(table[name.c_str()].cast<py::capsule>().get_pointer());
}

template <class T>
BlasRoutines<T> routines(const std::string& prefix) {
  const py::object level3 = py::module_::import("scipy.linalg.cython_blas").attr("__pyx_capi__");
  const py::object lapack = py::module_::import("scipy.linalg.cython_lapack").attr("__pyx_capi__");
  BlasRoutines<T> found{};
  look_up(found.gemm, level3, prefix + "gemm");
  look_up(found.syrk, level3, prefix + "syrk");
  look_up(found.trsm, level3, prefix + "trsm");
  look_up(found.potrf, lapack, prefix + "potrf");
  return found;
}

}  // namespace

Blas scipy_blas() { return {routines<float>("s"), routines<double>("d")}; }

}  // namespace pytsvm::bindings
