#pragma once

// The steps that prepare a row for a model's planes. docs/reference/model-format.md says what each
// computes. The functions that make one throw std::invalid_argument if its parts do not agree.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "models/owned_rows.hpp"

namespace pytsvm {

// The memory in which steps work. It is kept from one row to the next.
class StepMemory {
 public:
  OwnedRows results[2];

  // A row's values, zeros included. They last until the next call.
  const double* dense_values(const Rows& row);
  // For the steps inside a step.
  StepMemory& inner();

 private:
  std::vector<double> dense_;
  std::unique_ptr<StepMemory> inner_;
};

struct Step {
  std::size_t n_inputs;
  std::size_t n_outputs;
  // Reads one row and writes one. A sparse row stays sparse if the step keeps its zeros.
  std::function<void(const Rows& row, OwnedRows& result, StepMemory& memory)> apply;
};

using Steps = std::vector<Step>;

// The number of columns that the steps make of `n_inputs`. Throws unless each fits the one before.
std::size_t width_after(const Steps& steps, std::size_t n_inputs);

// The result lasts until `memory` is used again.
Rows apply_steps(const Steps& steps, Rows row, StepMemory& memory);

// It also takes wider rows.
Step select_step(std::size_t width, std::vector<Index> columns);

// `marker` is the value that stands for a gap, which may be NaN.
Step fill_step(double marker, std::vector<double> values);
Step gaps_step(std::size_t width, double marker);

// Each part has an entry for each column, or is empty and left out.
struct Affine {
  std::vector<double> subtract, divide, multiply, add;
};
Step affine_step(std::size_t width, Affine parts);

Step clip_step(std::size_t width, double low, double high);

// `matrix` has a row of `width` for each entry of `offset`.
Step project_step(std::size_t width, std::vector<double> matrix, std::vector<double> offset);

Step piecewise_linear_step(std::vector<Index> offsets, std::vector<double> knots,
                           std::vector<double> values);

Step branches_step(std::size_t width, std::vector<Steps> branches);

// For planes that take rows of any greater width, and count as zero in the further columns. It
// replaces those columns by one, their Euclidean norm, which gives every kernel the same value.
Step further_columns_step(std::size_t width);

}  // namespace pytsvm
