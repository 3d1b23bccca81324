#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "kernel/gram.hpp"
#include "kernel/repeated.hpp"
#include "solver/carry.hpp"
#include "solver/elimination.hpp"
#include "solver/newton.hpp"
#include "solver/route.hpp"

namespace pytsvm {

// Solves QPs on one matrix, keeping its factor for as long as D stays the same.
class Solver {
 public:
  // Each solution starts from the residuals and the factor in `carry`, and leaves its residuals
  // there.
  Solver(Gram& gram, const Settings& settings, Team& team, Carry& carry)
      : gram_(gram), settings_(settings), team_(team), carry_(carry) {}

  // `start` has one entry for each variable, or none, and may be infeasible. The problem's `rows`
  // count the rows of the matrix.
  QPResult solve(const QP& problem, const Route& route, std::vector<double> start);

  // Gives the size, at most 1, of what will be read from a solution.
  using ScaleOf = std::function<double(const QPResult&)>;
  // As solve(), but goes on until the violation is at most `tol` times the solution's scale. If
  // that is out of reach, the result's violation is given as a share of the scale.
  QPResult solve_to_scale(const QP& problem, const Route& route, std::vector<double> start,
                          const ScaleOf& scale_of);

  // Hands the factor to the carry, after the last solution.
  void leave_factor();

 private:
  QPResult solve_within(const QP& problem, const Route& route, std::vector<double> start,
                        double tol, std::int64_t max_iter);
  QPResult solve_parts(Iterate iterate, const Route& route);
  QPResult solve_linear(Iterate& iterate, const Route& route);
  QPResult solve_by_newton(Iterate& iterate);
  QPResult with_weights(QPResult result) const;
  void drop_stale_factors(const QP& problem);
  // The caller's row behind each variable.
  const std::vector<Index>& data_rows() const {
    return row_of_.empty() ? gram_.rows() : data_rows_;
  }
  // The matrix of the variables.
  template <class T>
  SymmetricMatrix<T>& matrix();

  bool solves_quickly(Iterate& iterate);
  QPResult solve_by_kernel(Iterate& iterate, const Route& route);
  template <class T>
  Status solve_by_smo(Iterate& iterate, bool stores_lines = false);
  template <class T>
  Status solve_by_elimination(Iterate& iterate);

  template <class T>
  void compute_residuals(Iterate& iterate);
  template <class T>
  void start_residuals(Iterate& iterate);
  bool carries_residuals() const;
  bool may_drift(double magnitude) const;
  void leave_residuals(const QPResult& result);
  std::vector<double> sum_by_row(const std::vector<double>& beta) const;
  void compute_exact_residuals(Iterate& iterate, Indices rows);
  bool check_single(Iterate& iterate);

  Gram& gram_;
  const Settings& settings_;
  Team& team_;
  Carry& carry_;
  bool has_single_residuals_ = false;
  double peak_ = 0;  // as in Carry, of the residuals in use
  double tol_ = 0;   // of the solve that is under way
  // What the kept factors were made for: D on the linear rows, and zero on the others.
  std::vector<double> factored_diagonal_;
  std::size_t n_sides_ = 0;
  std::vector<Index> row_of_;  // the problem's `rows`
  std::vector<Index> data_rows_;
  // What `newton_` was made for besides: p on the linear rows, and the side of each other row.
  std::vector<double> newton_key_;
  std::tuple<std::optional<RepeatedMatrix<float>>, std::optional<RepeatedMatrix<double>>> repeated_;
  std::tuple<std::optional<Elimination<float>>, std::optional<Elimination<double>>> eliminations_;
  std::optional<Newton> newton_;
};

}  // namespace pytsvm
