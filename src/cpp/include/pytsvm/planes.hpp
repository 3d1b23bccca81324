#pragma once

#include <vector>

#include "pytsvm/qp.hpp"

namespace pytsvm {

struct TrainingSet {
  Rows rows;
  const Index* classes = nullptr;   // 0, 1, 2, ... for each row
  const double* weights = nullptr;  // null for all 1; a row of weight 0 takes no part
};

// What a plane g(x) = w·φ(x) + b minimises, with s the rows' weights.
enum class Loss {
  // ½‖w‖² + C Σ s·max(0, 1 − y·g), with y = +1 on `first` and −1 on `second`
  svm,
  // (ridge/2)‖w‖² + ½ Σ_first s·g² + C Σ_second s·max(0, 1 − g)
  twin,
  // (ridge/2)‖w‖² + ½ Σ_first s·g² + (C/2) Σ_second s·(1 − g)²
  least_squares_twin,
};

struct PlaneSpec {
  Loss loss = Loss::svm;
  std::vector<Index> first;  // classes
  std::vector<Index> second;
  double C = 1.0;
  double ridge = 1.0;
  bool has_bias = true;
  // Multipliers to start from, by row of the training set. They need not be feasible.
  std::vector<Index> start_rows;
  std::vector<double> start_beta;
};

struct PlaneFit {
  std::vector<Index> rows;  // those that took part, by class and then in order
  QPResult solution;        // one multiplier for each of `rows`
};

// Fits each plane, sharing kernel values among them. Planes that differ in C and the ridge alone
// start from each other's solutions, and those with one ridge share a factor.
std::vector<PlaneFit> fit_planes(const Kernel& kernel, const TrainingSet& data,
                                 const std::vector<PlaneSpec>& specs,
                                 const Settings& settings = {});

}  // namespace pytsvm
