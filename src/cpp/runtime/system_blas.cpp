#include <cstddef>

#include "pytsvm/classifiers.hpp"

#ifdef PYTSVM_HAS_LAPACK

namespace {

using Int = pytsvm::BlasRoutines<double>::Int;
using Flag = pytsvm::BlasRoutines<double>::Flag;
// Fortran takes the length of each character argument after the declared arguments.
using Length = std::size_t;

template <class T>
using Gemm = void(Flag, Flag, Int, Int, Int, const T*, const T*, Int, const T*, Int, const T*, T*,
                  Int, Length, Length);
template <class T>
using Syrk = void(Flag, Flag, Int, Int, const T*, const T*, Int, const T*, T*, Int, Length, Length);
template <class T>
using Trsm = void(Flag, Flag, Flag, Flag, Int, Int, const T*, const T*, Int, T*, Int, Length,
                  Length, Length, Length);
template <class T>
using Potrf = void(Flag, Int, T*, Int, std::int64_t*, Length);

template <class T, Gemm<T> gemm, Syrk<T> syrk, Trsm<T> trsm, Potrf<T> potrf>
pytsvm::BlasRoutines<T> routines() {
  return {[](auto... arguments) { gemm(arguments..., 1, 1); },
          [](auto... arguments) { syrk(arguments..., 1, 1); },
          [](auto... arguments) { trsm(arguments..., 1, 1, 1, 1); },
          [](auto... arguments) { potrf(arguments..., 1); }};
}

}  // namespace

extern "C" {
Gemm<float> sgemm_;
Syrk<float> ssyrk_;
Trsm<float> strsm_;
Potrf<float> spotrf_;
Gemm<double> dgemm_;
Syrk<double> dsyrk_;
Trsm<double> dtrsm_;
Potrf<double> dpotrf_;
}

const pytsvm::Blas* pytsvm::system_blas() {
  static const Blas table{routines<float, sgemm_, ssyrk_, strsm_, spotrf_>(),
                          routines<double, dgemm_, dsyrk_, dtrsm_, dpotrf_>()};
  return &table;
}

#else

const pytsvm::Blas* pytsvm::system_blas() { return nullptr; }

#endif
