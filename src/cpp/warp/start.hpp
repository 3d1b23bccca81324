#pragma once

#include <cstddef>
#include <vector>

#include "pytsvm/rows.hpp"
#include "runtime/team.hpp"

namespace pytsvm::warp {

// One column's function: values at rising knots. It is 0 at 0, so that sparse rows stay sparse.
struct Curve {
  std::vector<double> knots;
  std::vector<double> values;
  std::vector<double> levels;  // for each knot, about the share of the rows at or below it
  std::size_t zero = 0;        // the knot that is nearest to 0
};

// Each column's function before anything is learnt: asinh((x − median) / spread), on knots at its
// quantiles. That is linear in the bulk of a column and logarithmic in its tails.
std::vector<Curve> starting_curves(const Rows& rows, Team& team);

}  // namespace pytsvm::warp
