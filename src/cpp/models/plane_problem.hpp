#pragma once

#include <vector>

#include "pytsvm/planes.hpp"

namespace pytsvm {

// Throws std::invalid_argument unless the classes are distinct and the numbers in range.
void check(const PlaneSpec& spec);

// The dual of a plane's problem, with one multiplier for each of `rows`.
QP plane_problem(const PlaneSpec& spec, const TrainingSet& data, const std::vector<Index>& rows);

}  // namespace pytsvm
