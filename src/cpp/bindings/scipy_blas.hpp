#pragma once

#include "pytsvm/blas.hpp"

namespace pytsvm::bindings {

// SciPy's BLAS and LAPACK, from the tables that it publishes for Cython. Needs the GIL.
Blas scipy_blas();

}  // namespace pytsvm::bindings
