#pragma once

// Which rows each cell learns from: its own, and some from just outside it.
//
// A row serves its own cell. It also serves each of its next two nearest cells whose centre is
// farther away than its own by no more than that cell's margin.

#include <cstdint>
#include <vector>

#include "cells/router.hpp"

namespace pytsvm {

struct Partition {
  std::vector<double> margins;       // −1 for a cell that takes no rows from outside
  std::vector<std::int64_t> starts;  // of each cell in `rows`, and then the end
  std::vector<Index> rows;           // in their order within each cell
};

// Sets each margin so that a cell gains half as many rows as it owns, or more if it would still
// have fewer than `least_rows`. A row takes part if there are no weights or its own is positive.
Partition partition_rows(const Router& router, const Rows& x, const double* weights,
                         std::size_t least_rows, const Execution& execution = {});

// Writes three cells for each row: its own, and two more that it serves or −1.
void serving_cells(const Router& router, const double* margins, const Rows& x, Index* cells,
                   const Execution& execution = {});

}  // namespace pytsvm
