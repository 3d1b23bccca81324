#pragma once

#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "kernel/gram.hpp"
#include "solver/elimination.hpp"
#include "solver/newton.hpp"
#include "solver/route.hpp"

namespace pytsvm {

// Solves QPs on one matrix, keeping its factor for as long as D stays the same.
class Solver {
 public:
  Solver(Gram& gram, const Settings& settings, Team& team)
      : gram_(gram), settings_(settings), team_(team) {}

  // `start` may be empty or infeasible.
  QPResult solve(const QP& problem, const Route& route, std::vector<double> start);

 private:
  bool solves_quickly(Iterate& iterate);
  QPResult solve_by_kernel(Iterate& iterate, const Route& route);
  template <class T>
  Status solve_by_smo(Iterate& iterate);
  template <class T>
  Status solve_by_elimination(Iterate& iterate);

  template <class T>
  void compute_residuals(Iterate& iterate);
  void compute_exact_residuals(Iterate& iterate, Indices rows);
  bool check_single(Iterate& iterate);

  Gram& gram_;
  const Settings& settings_;
  Team& team_;
  // What the kept factors were made for: D on the linear rows, and zero on the others.
  std::vector<double> factored_diagonal_;
  std::tuple<std::optional<Elimination<float>>, std::optional<Elimination<double>>> eliminations_;
  std::optional<Newton> newton_;
};

}  // namespace pytsvm
