#include "models/problems.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

#include "runtime/require.hpp"
#include "solver/iterate.hpp"

namespace pytsvm {
namespace {

// With w = Σ βⱼ φ(xⱼ), a hinge limits its row's multiplier, and a squared loss adds to the
// diagonal.
void set_multiplier(QP& qp, std::size_t i, RowLoss loss, double target, double cost, double ridge) {
  qp.p[i] = target;
  double limit = kInfinity;
  if (loss == RowLoss::squared) {
    qp.diagonal[i] = ridge / cost;
    require(std::isfinite(qp.diagonal[i]), "a weight or C is too small beside the ridge");
  } else {
    limit = cost / ridge;
  }
  qp.lower[i] = loss == RowLoss::at_least ? 0 : -limit;
  qp.upper[i] = loss == RowLoss::at_most ? 0 : limit;
}

Span<LossTerm> terms_of(const std::vector<LossTerm>& terms, Index subset) {
  const auto after = [&](std::int64_t limit) {
    const auto is_within = [&](const LossTerm& term) { return term.subset <= limit; };
    return std::partition_point(terms.data(), terms.data() + terms.size(), is_within);
  };
  return {after(subset - 1), static_cast<std::size_t>(after(subset) - after(subset - 1))};
}

// Each class supplies half of Σ|β|, so the lighter one limits ν.
void check_feasible_nu(const QP& qp) {
  const double positive = std::accumulate(qp.upper.begin(), qp.upper.end(), 0.0);
  const double negative = -std::accumulate(qp.lower.begin(), qp.lower.end(), 0.0);
  const double most = 2 * std::min(positive, negative);
  if (*qp.absolute_sum <= most * (1 + 1e-11)) return;
  const double limit = std::floor(1e6 * most / (positive + negative)) / 1e6;
  throw std::invalid_argument(
      "specified nu is infeasible: it can be at most " + std::to_string(limit) +
      " here, twice the smaller class's share of the weight of a pair of classes");
}

// The rows on a one-class boundary come out on either side of it, by up to the violation, and
// copies of one such row can be most of the data. So the boundary moves out until only rows whose
// multipliers are at their limit lie beyond it. Those have at most the share ν of the weight.
void take_in_boundary_rows(const QP& dual, QPResult& solution) {
  // Predicting adds up the same terms in another order. The clearance covers that rounding.
  const double offset = std::abs(solution.bias);
  const double clearance = std::clamp(1e-6, 1e-12 * offset, 1e-9 * offset);
  double shift = 0;
  for (std::size_t i = 0; i < solution.beta.size(); ++i) {
    if (solution.beta[i] < dual.upper[i]) shift = std::max(shift, clearance - solution.values[i]);
  }
  solution.bias += shift;
  for (double& value : solution.values) value += shift;
}

}  // namespace

void PlaneProblem::check() const {
  require(ridge > 0 && std::isfinite(ridge), "ridge must be positive and finite");
  const NuForm form = nu_form();
  std::int64_t last = 0;
  for (const LossTerm& term : terms) {
    require(term.cost > 0, "C must be positive");
    require(std::isfinite(term.target), "a target must be finite");
    require(term.loss >= RowLoss::at_least && term.loss <= RowLoss::absolute, "a loss is unknown");
    require(std::isfinite(term.epsilon) && term.epsilon >= 0,
            "epsilon must be finite and not negative");
    require(term.subset >= last, "a plane's classes must be in order and not negative");
    last = term.subset;
    if (form == NuForm::none) continue;
    require(term.nu > 0 && term.nu <= 1, "nu must be above 0 and at most 1");
    require(has_bias && std::isfinite(term.cost), "nu needs a bias and a finite C");
    const bool is_margin = (term.loss == RowLoss::at_least && term.target == 1) ||
                           (term.loss == RowLoss::at_most && term.target == -1);
    require(form != NuForm::classification || is_margin, "these losses have no form with nu");
  }
  require(start_rows.size() == start_beta.size(),
          "start_rows and start_beta must have the same length");
  Rows::dense(start_beta.data(), 1, start_beta.size()).check();
}

NuForm PlaneProblem::nu_form() const {
  const auto every = [&](auto holds) { return std::all_of(terms.begin(), terms.end(), holds); };
  if (every([](const LossTerm& term) { return term.nu == 0; })) return NuForm::none;
  if (every([](const LossTerm& term) { return term.loss == RowLoss::absolute; }))
    return NuForm::regression;
  if (every([](const LossTerm& term) { return term.loss == RowLoss::at_least; }))
    return NuForm::one_class;
  return NuForm::classification;
}

QP PlaneProblem::dual(const TrainingRows& data, const std::vector<Index>& rows) const {
  QP qp;
  qp.has_bias = has_bias;
  const bool has_epsilon = std::any_of(terms.begin(), terms.end(),
                                       [](const LossTerm& term) { return term.epsilon > 0; });
  const bool shares_rows =
      std::adjacent_find(terms.begin(), terms.end(), [](const LossTerm& a, const LossTerm& b) {
        return a.subset == b.subset;
      }) != terms.end();
  double nu_sum = 0;
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    const Index subset = data.subsets[rows[first]];
    end = static_cast<std::size_t>(
        std::partition_point(rows.begin(), rows.end(),
                             [&](Index row) { return data.subsets[row] <= subset; }) -
        rows.begin());
    const Span<LossTerm> own = terms_of(terms, subset);
    std::size_t at = qp.p.size();
    for (auto* vector : {&qp.p, &qp.diagonal, &qp.lower, &qp.upper}) {
      vector->reserve(rows.size());
      vector->resize(at + (end - first) * own.size());
    }
    for (std::size_t i = first; i < end; ++i) {
      for (const LossTerm& term : own) {
        const double cost = term.cost * data.weight(rows[i]);
        const double target = term.target + (data.targets ? data.targets[rows[i]] : 0);
        set_multiplier(qp, at++, term.loss, target, cost, ridge);
        if (has_epsilon) qp.epsilon.push_back(term.epsilon);
        if (shares_rows) qp.rows.push_back(static_cast<Index>(i));
        if (term.nu > 0) nu_sum += cost / ridge * term.nu;
      }
    }
  }
  require(std::isfinite(nu_sum), kOverflow);
  const NuForm form = nu_form();
  if (form == NuForm::one_class) {
    qp.sum = nu_sum;
  } else if (form != NuForm::none) {
    qp.absolute_sum = nu_sum;
  }
  if (form == NuForm::classification) check_feasible_nu(qp);
  return qp;
}

QPResult PlaneProblem::plane(const QP& dual, QPResult solution) const {
  if (nu_form() == NuForm::one_class) take_in_boundary_rows(dual, solution);
  if (!dual.rows.empty()) {
    std::vector<double> beta(dual.rows.back() + 1, 0.0), values(beta.size());
    for (std::size_t i = 0; i < dual.rows.size(); ++i) {
      beta[dual.rows[i]] += solution.beta[i];
      values[dual.rows[i]] = solution.values[i];
    }
    solution.beta = std::move(beta);
    solution.values = std::move(values);
  }
  // Too small a ν leaves w = 0 and no margin, and rounding must not then turn the plane round.
  const double margin = 1 - solution.tube;
  if (nu_form() == NuForm::classification && margin > 0) {
    for (auto* vector : {&solution.beta, &solution.values, &solution.weights}) {
      for (double& entry : *vector) entry /= margin;
    }
    solution.bias /= margin;
  }
  return solution;
}

}  // namespace pytsvm
