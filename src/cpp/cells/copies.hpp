#pragma once

#include "pytsvm/rows.hpp"
#include "pytsvm/settings.hpp"

namespace pytsvm {

// No centres can part equal rows, so thousands of copies of one would make a giant cell.
//
// Wherever more than `most` rows of positive weight have the same values and label, they are cut
// into `most` bins. The first row of a bin takes the weight of all, and the others get 0. That
// leaves a classifier's objective as it was. If there are targets, the bins are their quantiles,
// and that row also takes its bin's mean.
void merge_copies(const Rows& x, const Index* labels, double* weights, double* targets,
                  std::size_t most, const Execution& execution = {});

}  // namespace pytsvm
