#pragma once

// The way from a caller's rows to a predictor's answers.

#include <memory>

#include "predictor/predictor.hpp"
#include "runtime/buffer.hpp"

namespace pytsvm {

// Checks the rows, and writes the answers that are asked for. The predictor must have those.
void run(const Predictor& predictor, const Rows& x, const Answers& answers,
         const Execution& execution);

// The memory in which one thread runs a predictor. It is kept from one batch of rows to the next.
struct Workspace {
  StepMemory steps;
  OwnedRows prepared;  // the batch, as the steps leave it

  Buffer<Index> cells;  // of each row, if there is a router
  Buffer<Index> by_cell;
  OwnedRows cell_rows;
  Buffer<double> cell_values;

  Buffer<double> plane_values;
  Buffer<double> scores;         // of the known classes
  Buffer<double> probabilities;  // of the known classes

  // For the predictors inside this one.
  Buffer<double> inner_scores;
  Buffer<double> member_probabilities;
  std::unique_ptr<Workspace> inner;
};

// Rows as the steps leave them, and the means to answer for them.
struct Batch {
  const Predictor& predictor;
  Rows rows;
  const Execution& execution;
  Workspace& workspace;

  // The values of each row's planes, row-major. They last as long as the batch.
  const double* plane_values() const;
  // After that, calls visit(model, first, count) for each run of rows that have one model.
  template <class Visit>
  void for_each_model(Visit visit) const {
    if (!predictor.router) return visit(predictor.models[0], std::size_t{0}, rows.n_rows);
    for (std::size_t i = 0; i < rows.n_rows; ++i) {
      visit(predictor.models[workspace.cells[i]], i, std::size_t{1});
    }
  }

  // The scores of a predictor inside this one. They last until the next call.
  const double* scores_of(const Predictor& inner) const;
};

// In outputs.cpp.
void write_classes(const Batch& batch, const Classes& output, const Answers& answers);
void write_numbers(const Batch& batch, const Numbers& output, const Answers& answers);

}  // namespace pytsvm
