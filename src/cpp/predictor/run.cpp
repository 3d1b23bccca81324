#include "predictor/run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include "kernel/simd/loops.hpp"
#include "runtime/checks.hpp"
#include "runtime/span.hpp"
#include "runtime/team.hpp"

namespace pytsvm {
namespace {

// A batch holds at most about this many of any kind of number: 16 MB of doubles.
constexpr std::size_t kBatchValues = 1 << 21;
// A thread takes at least this many rows at a time, and about this many such turns.
constexpr std::size_t kLeastTaskRows = 64;
constexpr std::size_t kTasksPerThread = 4;
// A rough cost of one row, by which a few hundred rows are worth a second thread.
constexpr double kCyclesPerRow = 1e4;

bool is_finite(const Rows& row) {
  const double* values = row.is_sparse() ? row.values + row.offsets[0] : row.values;
  return simd::loops<double>().all_finite(values, row.n_stored());
}

// A step takes gaps, but it must not hide an infinity by dropping or clipping it.
void refuse_infinity(const Columns& columns, const Rows& row) {
  if (is_finite(row)) return;
  row.for_each(0, [&](std::size_t j, double value) {
    if (std::isinf(value) && columns.kind(j) != ColumnKind::unused) {
      throw std::invalid_argument("a row contains infinity, in " + columns.title(j));
    }
  });
}

void refuse_unless_finite(const Rows& prepared) {
  if (is_finite(prepared)) return;
  prepared.for_each(0, [](std::size_t, double value) {
    if (std::isinf(value)) throw std::invalid_argument("a value overflows when it is scaled");
  });
  throw std::invalid_argument("a row contains NaN, and no step of the model fills it");
}

// The first rows of `x` as the steps leave them: one or more, and as many as fit in a batch.
Rows prepare_batch(const Predictor& predictor, const Rows& x, Workspace& workspace) {
  if (predictor.steps.empty() || predictor.is_constant()) return x;
  // The members of a calibration have steps of their own, which may fill gaps.
  const bool passes_gaps_on = predictor.classes() && predictor.classes()->calibration;
  OwnedRows& prepared = workspace.prepared;
  prepared.clear();
  while (prepared.n_rows < x.n_rows && prepared.values.size() < kBatchValues) {
    const Rows given = x.slice(prepared.n_rows, prepared.n_rows + 1);
    refuse_infinity(predictor.columns, given);
    const Rows row = apply_steps(predictor.steps, given, workspace.steps);
    if (!passes_gaps_on) refuse_unless_finite(row);
    if (x.n_rows == 1) return row;
    prepared.append(row, 0);
  }
  return prepared.view();
}

// With many classes, the planes' values for all rows could fill the memory.
std::size_t most_batch_rows(const Predictor& predictor) {
  std::size_t width = predictor.models.empty() ? 1 : predictor.models[0].rule.n_planes;
  if (const Classes* classes = predictor.classes()) {
    width = std::max(width, classes->known.size() - 1);
    if (classes->calibration) {
      for (const Calibration::Member& member : classes->calibration->members) {
        width = std::max(width, member.predictor->n_scores());
      }
    }
  }
  return std::max<std::size_t>(1, kBatchValues / width);
}

// The answers for the rows from `first` on.
Answers answers_from(const Predictor& predictor, Answers answers, std::size_t first) {
  if (answers.scores) answers.scores += first * predictor.n_scores();
  if (answers.classes) answers.classes += first;
  if (answers.probabilities) answers.probabilities += first * predictor.classes()->labels.size();
  if (answers.accepted) answers.accepted += first;
  if (answers.intervals) answers.intervals += first;
  return answers;
}

void run_in_batches(const Predictor& predictor, const Rows& x, const Answers& answers,
                    const Execution& execution, Workspace& workspace) {
  const std::size_t most = most_batch_rows(predictor);
  for (std::size_t first = 0; first < x.n_rows;) {
    // One batch can be over before an expansion has polled.
    if (first > 0 && execution.poll) {
      execution.poll(static_cast<double>(first) / static_cast<double>(x.n_rows));
    }
    const Rows rest = x.slice(first, std::min(first + most, x.n_rows));
    const Batch batch{predictor, prepare_batch(predictor, rest, workspace), execution, workspace};
    if (predictor.classes()) {
      write_classes(batch, *predictor.classes(), answers_from(predictor, answers, first));
    } else {
      write_numbers(batch, *predictor.numbers(), answers_from(predictor, answers, first));
    }
    first += batch.rows.n_rows;
  }
}

// Each thread takes some of the rows all the way, so that the steps are shared as well.
void run_on_threads(const Predictor& predictor, const Rows& x, const Answers& answers,
                    const Execution& execution) {
  Team team(execution);
  std::vector<Workspace> workspaces(team.size());
  const Execution alone{1, [&](double) { team.check(); }};
  const std::size_t task_rows =
      std::max(kLeastTaskRows, n_pieces(x.n_rows, kTasksPerThread * team.size()));
  team.run(n_pieces(x.n_rows, task_rows), kCyclesPerRow * static_cast<double>(x.n_rows),
           [&](std::size_t task, std::size_t worker) {
             const std::size_t first = task * task_rows;
             team.report(static_cast<double>(first) / static_cast<double>(x.n_rows));
             run_in_batches(predictor, x.slice(first, std::min(first + task_rows, x.n_rows)),
                            answers_from(predictor, answers, first), alone, workspaces[worker]);
           });
}

void check_width(const Columns& columns, const Rows& x) {
  if (x.n_columns == columns.count || (columns.is_open && x.n_columns > columns.count)) return;
  throw std::invalid_argument("the rows have " + std::to_string(x.n_columns) +
                              " columns, but the model takes " + std::to_string(columns.count));
}

}  // namespace

void run(const Predictor& predictor, const Rows& x, const Answers& answers,
         const Execution& execution) {
  check_layout(x);
  check_width(predictor.columns, x);
  if (x.n_rows == 1) {
    // One row is never polled, so no other call can use this thread's memory meanwhile.
    thread_local Workspace kept;
    run_in_batches(predictor, x, answers, {}, kept);
  } else if (!predictor.steps.empty() || predictor.router) {
    run_on_threads(predictor, x, answers, execution);
  } else {
    // An expansion shares its own work among the threads.
    Workspace workspace;
    run_in_batches(predictor, x, answers, execution, workspace);
  }
}

const double* Batch::plane_values() const {
  const std::size_t n_rows = rows.n_rows;
  const std::size_t n_planes = predictor.models[0].rule.n_planes;
  double* values = workspace.plane_values.reserve(n_rows * n_planes);
  if (!predictor.router) {
    predictor.models[0].expansion.evaluate(rows, values, execution);
    return values;
  }
  Index* cells = workspace.cells.reserve(n_rows);
  predictor.router->route(rows, cells, execution);
  Index* by_cell = workspace.by_cell.reserve(n_rows);
  std::iota(by_cell, by_cell + n_rows, 0);
  std::sort(by_cell, by_cell + n_rows, [&](Index a, Index b) { return cells[a] < cells[b]; });
  for (std::size_t first = 0, end = 0; first < n_rows; first = end) {
    // One cell can be over before its expansion has polled.
    if (execution.poll) execution.poll(0);
    const Index cell = cells[by_cell[first]];
    workspace.cell_rows.clear();
    while (end < n_rows && cells[by_cell[end]] == cell)
      workspace.cell_rows.append(rows, by_cell[end++]);
    double* own = workspace.cell_values.reserve((end - first) * n_planes);
    predictor.models[cell].expansion.evaluate(workspace.cell_rows.view(), own, execution);
    for (std::size_t i = first; i < end; ++i) {
      std::copy_n(own + (i - first) * n_planes, n_planes, values + by_cell[i] * n_planes);
    }
  }
  return values;
}

const double* Batch::scores_of(const Predictor& inner) const {
  if (!workspace.inner) workspace.inner = std::make_unique<Workspace>();
  Answers answers;
  answers.scores = workspace.inner_scores.reserve(rows.n_rows * inner.n_scores());
  run_in_batches(inner, rows, answers, execution, *workspace.inner);
  return answers.scores;
}

}  // namespace pytsvm
