#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "kernel/lazy_lines.hpp"
#include "kernel/shared_kernel.hpp"

namespace pytsvm {

// The kernel matrix of one problem, whose rows are some increasing ranges of a shared kernel's
// points.
class Gram {
 public:
  Gram(SharedKernel& shared, std::vector<Range> ranges, Team& team);

  std::size_t size() const { return points_.size(); }
  const SharedKernel& shared() const { return shared_; }
  // The caller's row behind each of the problem's.
  const std::vector<Index>& rows() const { return rows_; }

  // Single precision is for radial kernels alone, whose values are known to be at most 1.
  bool has_single() const { return shared_.kernel().is_radial(); }
  // A bound on the usual error of one single-precision value.
  double single_error();

  template <class T>
  SymmetricMatrix<T>& matrix();
  // The same values line by line, kept for every problem on these rows.
  template <class T>
  LazyLines<T>& lines();

  // SymmetricMatrix<double>::add, for a few calls: it makes no double-precision copy of all the
  // rows.
  void add_exact(Indices rows, const double* coef, Indices targets, double* out);

 private:
  SharedKernel& shared_;
  std::vector<Range> ranges_;
  Team& team_;
  std::vector<Index> points_;
  std::vector<Index> rows_;
  std::tuple<std::unique_ptr<SymmetricMatrix<float>>, std::unique_ptr<SymmetricMatrix<double>>>
      matrices_;
  std::tuple<std::optional<KernelLines<float>>, std::optional<KernelLines<double>>> lines_;
};

}  // namespace pytsvm
