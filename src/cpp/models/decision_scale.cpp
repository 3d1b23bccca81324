#include "models/decision_scale.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime/span.hpp"

namespace pytsvm {
namespace {

// A difference of this size needs no more than `tol` itself.
constexpr double kAmple = 0.1;
// A plane can be truly constant, so differences below this share of g count as none.
constexpr double kConstant = 1e-7;
constexpr double kNearHinge = 0.99;
constexpr std::size_t kPairs = 127;

double quantile(std::vector<double>& values, double share) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

// A one-class plane has no margin. Its values shrink with ν and the weights, and under a wide
// kernel they differ by a small share of their size.
double one_class_difference(const QP& dual, const QPResult& solution) {
  const double offset = std::abs(solution.bias);
  const auto [least, most] = std::minmax_element(solution.values.begin(), solution.values.end());
  const double range = std::max(*most - *least, kConstant * offset);
  for (std::size_t i = 0; i < solution.beta.size(); ++i) {
    if (solution.beta[i] == 0 || solution.beta[i] == dual.upper[i]) return range;
  }
  // Every row lies on the boundary, so their differences are truly 0.
  return std::max(range, offset);
}

}  // namespace

double decision_scale(const PlaneProblem& problem, const QP& dual, const QPResult& solution,
                      const std::function<double()>& partner_level) {
  if (problem.nu_form() == NuForm::classification)
    return std::clamp((1 - solution.tube) / kAmple, 0.0, 1.0);
  if (problem.nu_form() == NuForm::one_class)
    return std::min(1.0, one_class_difference(dual, solution) / kAmple);
  const auto is_squared = [](const LossTerm& term) { return term.loss == RowLoss::squared; };
  if (std::none_of(problem.terms.begin(), problem.terms.end(), is_squared)) return 1;

  // A twin plane sets rows with the target 0 against the others, and a regression any two rows.
  std::vector<double> own, others;
  for (std::size_t i = 0; i < dual.p.size(); ++i)
    (dual.p[i] == 0 ? own : others).push_back(solution.values[i]);
  const bool is_twin = !own.empty() && !others.empty() && dual.rows.empty();
  if (!is_twin) own = others = solution.values;
  // A few rows can reach the hinge while the rest stay flat, so the range of g would mislead.
  std::vector<double> differences, levels;
  const auto [least, most] = std::minmax_element(dual.p.begin(), dual.p.end());
  const double rounding = 1e-14 * std::max(-*least, *most);
  for (std::size_t k = 0; k < kPairs; ++k) {
    const double g = own[k * own.size() / kPairs];
    const double apart =
        std::abs(others[(47 * k + kPairs / 2) % kPairs * others.size() / kPairs] - g);
    // Equal rows tie at any `tol`.
    if (apart > rounding) differences.push_back(apart);
    levels.push_back(std::abs(g));
  }
  const double level = quantile(levels, 0.5);
  double difference = std::max(kConstant * level, 100 * rounding);
  if (!differences.empty()) difference = std::max(difference, quantile(differences, 0.25));
  if (is_twin && level > kNearHinge) difference = std::max(difference, 1 - partner_level());
  return std::min(1.0, difference / kAmple);
}

}  // namespace pytsvm
