#pragma once

#include <cstdint>

namespace pytsvm {

// Fortran BLAS and LAPACK routines for one real type. Integers are passed as pointers to 64 bits;
// on a little-endian machine a library with 32-bit integers reads the same values from them.
// The core calls these from its own threads, so the library should be limited to one thread.
template <class T>
struct BlasRoutines {
  using Int = const std::int64_t*;
  using Flag = const char*;
  void (*gemm)(Flag, Flag, Int, Int, Int, const T*, const T*, Int, const T*, Int, const T*, T*,
               Int);
  void (*syrk)(Flag, Flag, Int, Int, const T*, const T*, Int, const T*, T*, Int);
  void (*trsm)(Flag, Flag, Flag, Flag, Int, Int, const T*, const T*, Int, T*, Int);
  void (*potrf)(Flag, Int, T*, Int, std::int64_t*);
};

struct Blas {
  BlasRoutines<float> float32;
  BlasRoutines<double> float64;
};

}  // namespace pytsvm
