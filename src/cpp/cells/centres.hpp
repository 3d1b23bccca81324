#pragma once

#include <vector>

#include "pytsvm/rows.hpp"
#include "pytsvm/settings.hpp"

namespace pytsvm {

// Returns centres, row by row, whose cells each own about `rows_per_cell` of a dense sample's rows.
//
// It is k-means, changed to keep the cells alike in size, since a cell costs the square of its
// rows. It starts from parts of equal size, splits the cells that Lloyd's steps have made too
// large, and drops those that are nearly empty. Nothing in it is random.
std::vector<double> find_centres(const Rows& sample, double rows_per_cell,
                                 const Execution& execution = {});

}  // namespace pytsvm
