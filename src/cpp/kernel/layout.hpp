#pragma once

#include <vector>

#include "pytsvm/kernel.hpp"
#include "runtime/span.hpp"

namespace pytsvm {

// The median of each column over an even sample of rows, with zeros left out.
struct Centre {
  std::vector<Index> columns;
  std::vector<double> values;

  Centre() = default;
  Centre(const Rows& rows, Indices subset);
  std::vector<double> dense(std::size_t n_columns) const;
};

// The coordinates in which kernel values are computed, and the layout that suits them.
//
// For a radial kernel a row becomes (x − centre)·scale. With t = x·z − ½‖x‖² − ½‖z‖², which is
// −½‖x − z‖², the RBF kernel is then 2^t and the Laplace kernel 2^−√−t.
// Centring keeps that sum from cancelling. Centring on medians also turns a column's commonest
// value into zero, which makes indicator columns sparse even after they were standardised.
struct KernelLayout {
  KernelLayout(const Kernel& kernel, const Rows& rows, Indices subset);

  // Whether a row with this many non-zeros is faster stored sparse.
  bool prefers_sparse(double n_non_zeros) const;

  // The most entries that one row can have in these coordinates.
  std::size_t most_entries(const Rows& row) const {
    return inverted ? row.n_stored() + centre.columns.size() : n_columns;
  }

  Kernel kernel;
  std::size_t n_columns;
  Centre centre;
  std::vector<double> dense_centre;  // unless `inverted`
  double scale = 1;
  // Very long, sparse rows meet through an index from columns to rows, not through dense panels.
  bool inverted = false;
  double non_zeros;  // in a usual row
  // A rough cost of one single-precision value, for choosing among methods.
  double cycles_per_value = 0;
};

}  // namespace pytsvm
