#pragma once

#include <vector>

#include "kernel/simd/loops.hpp"
#include "kernel/symmetric_matrix.hpp"
#include "runtime/buffer.hpp"
#include "solver/iterate.hpp"

namespace pytsvm {

// The QP on a working set, with its block of the matrix in memory.
template <class T>
class Subproblem {
 public:
  struct Outcome {
    NonZeros changes;
    bool unbounded;
  };

  Subproblem(SymmetricMatrix<T>& matrix, Iterate& iterate, Team& team)
      : matrix_(matrix), iterate_(iterate), team_(team) {}

  // Moves the multipliers of `rows` until their violation is `tol`, or about `most_steps` steps
  // are taken. The iterate's residuals are left for the caller to update.
  Outcome solve(const std::vector<Index>& rows, double tol, std::int64_t most_steps);

  // The block's own account of the last changes, for when no other row is active.
  void update_residuals(const NonZeros& changes);

 private:
  void load_block(const std::vector<Index>& rows);
  simd::Steps take_steps(const simd::Block<T>& block, T tol, std::int64_t most);
  void help_if_crawling(const simd::Block<double>& block, double tol, std::int64_t n_steps);

  SymmetricMatrix<T>& matrix_;
  Iterate& iterate_;
  Team& team_;
  std::vector<Index> rows_;
  std::size_t stride_ = 0;
  Buffer<T> block_;
  std::vector<T*> lines_;
  Buffer<T> vectors_;
};

}  // namespace pytsvm
