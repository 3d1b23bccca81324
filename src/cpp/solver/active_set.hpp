#pragma once

#include <cstdint>
#include <vector>

#include "kernel/simd/loops.hpp"
#include "runtime/team.hpp"

namespace pytsvm {

// An active-set method on a stored block, in the manner of Scheinberg (JMLR 2006).
//
// Where the matrix is nearly singular, as a polynomial kernel is on skewed rows, the objective
// falls only if several multipliers move together, and SMO's pairs crawl. Here one multiplier moves
// at a time, and a basis of free ones follows it so that their residuals stay equal.
//
// `sides` has 0 or 1 for each variable, and the sum on each side is kept. It stops at the violation
// `tol`, after `most_steps`, or after about `most_products` multiplications, and returns its steps.
// Of the block, only `beta` and `residual` are kept up to date.
std::int64_t run_active_set(const simd::Block<double>& block, const std::vector<int>& sides,
                            double tol, std::int64_t most_steps, double most_products, Team& team);

}  // namespace pytsvm
