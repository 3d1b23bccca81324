#pragma once

#include "kernel/lazy_lines.hpp"
#include "solver/iterate.hpp"

namespace pytsvm {

// SMO for a few thousand rows and a radial kernel, with every line that it uses kept in memory.
//
// Working sets compute a kernel value again each time that they return to its row. Here it is
// computed once, and each step chooses among all the rows that are not at rest.

// Whether the only equality is Σβ = 0, and each row has one variable or the two parts of one.
bool suits_stored_smo(const QP& problem);

// Lowers the violation to `tol`, unless the problem is so hard that the steps crawl. The residuals
// stay current, so run_smo() can go on from there.
template <class T>
void run_stored_smo(LazyLines<T>& lines, Iterate& iterate, double tol, bool shrinking, Team& team);

}  // namespace pytsvm
