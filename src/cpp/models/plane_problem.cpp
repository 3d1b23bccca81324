#include "models/plane_problem.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/require.hpp"
#include "solver/iterate.hpp"

namespace pytsvm {
namespace {

struct Variable {
  double p, diagonal, lower, upper;
};

Variable variable(const PlaneSpec& spec, bool is_first, double weight) {
  const double cost = spec.C * weight;
  if (spec.loss == Loss::svm) return is_first ? Variable{1, 0, 0, cost} : Variable{-1, 0, -cost, 0};
  if (is_first) return {0, spec.ridge / weight, -kInfinity, kInfinity};
  if (spec.loss == Loss::twin) return {1, 0, 0, cost / spec.ridge};
  return {1, spec.ridge / cost, -kInfinity, kInfinity};
}

}  // namespace

void check(const PlaneSpec& spec) {
  require(spec.C > 0, "C must be positive");
  require(spec.ridge > 0 && std::isfinite(spec.ridge), "ridge must be positive and finite");
  require(!spec.first.empty() && !spec.second.empty(), "a plane needs a class on each side");
  std::vector<Index> classes = spec.first;
  classes.insert(classes.end(), spec.second.begin(), spec.second.end());
  std::sort(classes.begin(), classes.end());
  require(
      classes.front() >= 0 && std::adjacent_find(classes.begin(), classes.end()) == classes.end(),
      "a plane's classes must be distinct and not negative");
  require(spec.start_rows.size() == spec.start_beta.size(),
          "start_rows and start_beta must have the same length");
  Rows::dense(spec.start_beta.data(), 1, spec.start_beta.size()).check();
}

QP plane_problem(const PlaneSpec& spec, const TrainingSet& data, const std::vector<Index>& rows) {
  QP problem;
  problem.has_bias = spec.has_bias;
  for (auto* vector : {&problem.p, &problem.diagonal, &problem.lower, &problem.upper}) {
    vector->reserve(rows.size());
  }
  std::size_t n_first = 0;
  for (const Index row : rows) {
    const bool is_first =
        std::find(spec.first.begin(), spec.first.end(), data.classes[row]) != spec.first.end();
    n_first += is_first;
    const Variable entry = variable(spec, is_first, data.weights ? data.weights[row] : 1);
    require(std::isfinite(entry.diagonal), "a weight or C is too small beside the ridge");
    problem.p.push_back(entry.p);
    problem.diagonal.push_back(entry.diagonal);
    problem.lower.push_back(entry.lower);
    problem.upper.push_back(entry.upper);
  }
  require(n_first > 0 && n_first < rows.size(),
          "a plane needs a row of positive weight on each side");
  return problem;
}

}  // namespace pytsvm
