// Compiled once for each instruction set, with PYTSVM_SIMD_PATH naming it.

#include "kernel/simd/loops.hpp"

// GCC 12 warns about the vectors that its own AVX-512 headers leave undefined on purpose.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ == 12
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <limits>
#include <xsimd/xsimd.hpp>

namespace pytsvm::simd::PYTSVM_SIMD_PATH {
namespace {

// clang-format off
#include "kernel/simd/vector.inc"
#include "kernel/simd/tiles.inc"
#include "kernel/simd/sums.inc"
#include "kernel/simd/smo.inc"
// clang-format on

template <class T>
constexpr Loops<T> kLoops = {dense_products<T, false>,
                             sparse_dots<T>,
                             dense_products<T, true>,
                             redo_near<T>,
                             exp2_all<T>,
                             exp2_of_roots<T>,
                             power_all<T>,
                             tanh_all<T>,
                             add_tile<T>,
                             add_rows<T>,
                             dot<T>,
                             axpy<T>,
                             centred_dot<T>,
                             all_finite<T>,
                             set_masks<T>,
                             smo<T>};

}  // namespace

// A constant, so that none of these instructions runs before the CPU has been asked.
extern const Path path;
const Path path = {kLoops<float>, kLoops<double>};

}  // namespace pytsvm::simd::PYTSVM_SIMD_PATH
