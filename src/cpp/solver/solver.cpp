#include "solver/solver.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <utility>

#include "runtime/require.hpp"
#include "solver/active_rows.hpp"
#include "solver/coordinate.hpp"
#include "solver/smo.hpp"
#include "solver/stored_smo.hpp"

namespace pytsvm {
namespace {

// Single precision stops a little short of `tol`, which leaves room for its own error.
constexpr double kSingleGoal = 0.9;
// Each check leaves exact residuals, so a further round has only a small correction to make.
constexpr int kMostRounds = 4;
// A trial of SMO within these limits costs less than Newton's method does.
constexpr std::size_t kSmallRows = 256;
constexpr std::int64_t kTrialStepsPerRow = 20;
// With fewer rows, residuals are computed afresh as fast as they are kept.
constexpr std::size_t kRowsToCarry = 64;
// These rows are always checked, to test the estimate of single precision's error.
constexpr std::size_t kSampledRows = 64;
// The relative error that single precision may leave in βᵀKβ.
constexpr double kNormError = 1e-4;
// A violation of this share of the scale settles the decision, whatever finer `tol` is out of
// reach.
constexpr double kSettled = 1e-2;
// A scale is itself blurred by the violation, so one round tightens by no more than this.
constexpr double kMostTightening = 1e-4;
constexpr int kMostTightenings = 6;
// The steps that a route may take on what another could not solve.
constexpr std::int64_t kHandOverSteps = 200'000;

double magnitude_of(const std::vector<double>& beta) {
  double magnitude = 0;
  for (const double entry : beta) magnitude += std::abs(entry);
  return magnitude;
}

std::int64_t iteration_cap(const Settings& settings, std::size_t n_rows) {
  if (settings.max_iter >= 0) return settings.max_iter;
  return 30'000'000 + 2000 * static_cast<std::int64_t>(n_rows);
}

}  // namespace

QPResult Solver::solve(const QP& problem, const Route& route, std::vector<double> start) {
  return solve_within(problem, route, std::move(start), settings_.tol,
                      iteration_cap(settings_, problem.p.size()));
}

QPResult Solver::solve_to_scale(const QP& problem, const Route& route, std::vector<double> start,
                                const ScaleOf& scale_of) {
  QPResult best = solve(problem, route, std::move(start));
  if (best.status != Status::converged) return best;
  // A scale that is truly 0 is never reached, so the effort is limited.
  const std::int64_t most_steps = iteration_cap(settings_, problem.p.size());
  const std::int64_t effort = 20 * best.n_iter + 1'000'000;
  std::int64_t cap = std::min(most_steps, effort);
  double scale = scale_of(best);
  double share = settings_.tol;
  for (int round = 0; round < kMostTightenings && best.n_iter < cap; ++round) {
    if (best.kkt_violation <= share * scale) break;
    const double tol = std::max(share * scale / 4, best.kkt_violation * kMostTightening);
    QPResult next = solve_within(problem, route, best.beta, tol, cap - best.n_iter);
    const bool has_met = next.status == Status::converged;
    next.n_iter = best.n_iter += next.n_iter;
    if (next.kkt_violation < best.kkt_violation) best = std::move(next);
    scale = scale_of(best);
    if (has_met) continue;
    if (share >= kSettled) break;
    // The violation swings as it falls. Where `tol` is out of reach, a second try stops as soon as
    // the decision is settled.
    share = kSettled;
    cap = std::min(most_steps, best.n_iter + effort);
  }
  best.status = Status::converged;
  if (best.kkt_violation <= std::max(settings_.tol, kSettled) * scale) return best;
  best.status = best.n_iter == settings_.max_iter ? Status::iteration_limit : Status::stalled;
  best.kkt_violation /= std::max(scale, best.kkt_violation);
  return best;
}

QPResult Solver::solve_within(const QP& problem, const Route& route, std::vector<double> start,
                              double tol, std::int64_t max_iter) {
  tol_ = tol;
  if (!SplitQP::is_needed(problem))
    return solve_parts({problem, std::move(start), max_iter}, route);
  const SplitQP split(problem);
  return split.join(solve_parts({split.parts(), split.split(start), max_iter}, route));
}

template <class T>
SymmetricMatrix<T>& Solver::matrix() {
  if (row_of_.empty()) return gram_.matrix<T>();
  auto& repeated = std::get<std::optional<RepeatedMatrix<T>>>(repeated_);
  if (!repeated) repeated.emplace(gram_.matrix<T>(), row_of_);
  return *repeated;
}

void Solver::drop_stale_factors(const QP& problem) {
  const std::size_t n = problem.p.size();
  bool same_factor = factored_diagonal_.size() == n && row_of_ == problem.rows;
  bool same_key = true;
  factored_diagonal_.resize(n);
  newton_key_.resize(n);
  const auto keeps = [](double& kept, double value) { return std::exchange(kept, value) == value; };
  for (std::size_t i = 0; i < n; ++i) {
    const bool is_linear = is_linear_row(problem, i);
    same_factor &= keeps(factored_diagonal_[i], is_linear ? problem.diagonal[i] : 0);
    same_key &=
        keeps(newton_key_[i], is_linear ? problem.p[i] : static_cast<double>(side_of(problem, i)));
  }
  same_factor &= std::exchange(n_sides_, n_sides(problem)) == n_sides(problem);
  if (!same_factor || !same_key) newton_.reset();
  if (same_factor) return;
  std::get<0>(eliminations_).reset();
  std::get<1>(eliminations_).reset();
  row_of_ = problem.rows;
  data_rows_ = gather(gram_.rows(), row_of_);
}

QPResult Solver::solve_parts(Iterate iterate, const Route& route) {
  drop_stale_factors(iterate.problem);
  iterate.harmless_move = tol_ / 10 / gram_.shared().scale();
  const bool is_linear = gram_.shared().kernel().type == KernelType::linear;
  if (is_linear) return solve_linear(iterate, route);
  QPResult result = solve_by_kernel(iterate, route);
  if (carries_residuals() && result.status == Status::converged) leave_residuals(result);
  return result;
}

// Newton's method works on the weights and the others on the multipliers, so they fail on different
// problems, and each hands over to the other.
QPResult Solver::solve_linear(Iterate& iterate, const Route& route) {
  if (route.method == Route::Method::newton) {
    if (solves_quickly(iterate)) return with_weights(iterate.result(Status::converged));
    QPResult result = solve_by_newton(iterate);
    if (result.status != Status::stalled) return result;
    iterate.max_iter = std::min(iterate.max_iter, iterate.n_iter + kHandOverSteps);
    iterate.restore_sum();
    compute_residuals<double>(iterate);
    QPResult other = with_weights(iterate.result(solve_by_smo<double>(iterate)));
    if (other.status == Status::converged) return other;
    result.n_iter = other.n_iter;
    return result;
  }
  if (route.method == Route::Method::coordinate &&
      run_coordinate_descent(gram_.shared().rows(), data_rows(), iterate, tol_, team_)) {
    return with_weights(iterate.result(Status::converged));
  }
  if (!route.steps_before_newton) return with_weights(solve_by_kernel(iterate, route));
  const std::int64_t max_iter = iterate.max_iter;
  iterate.max_iter = std::min(max_iter, iterate.n_iter + *route.steps_before_newton);
  QPResult result = with_weights(solve_by_kernel(iterate, route));
  iterate.max_iter = max_iter;
  if (result.status == Status::converged || iterate.exhausted()) return result;
  QPResult other = solve_by_newton(iterate);
  result.n_iter = other.n_iter;
  return other.kkt_violation < result.kkt_violation ? other : result;
}

QPResult Solver::solve_by_newton(Iterate& iterate) {
  if (!newton_)
    newton_.emplace(gram_.shared().rows(), data_rows(), iterate.problem, *settings_.blas, team_);
  return newton_->solve(iterate, tol_);
}

QPResult Solver::with_weights(QPResult result) const {
  const Rows& rows = gram_.shared().rows();
  result.weights.assign(rows.n_columns, 0.0);
  for (std::size_t i = 0; i < result.beta.size(); ++i) {
    const double beta = result.beta[i];
    if (beta == 0) continue;
    rows.for_each(data_rows()[i],
                  [&](std::size_t column, double x) { result.weights[column] += beta * x; });
  }
  return result;
}

// Tries a few steps of SMO on a small SVM problem. Where they suffice they beat Newton's method,
// and give the model that the same kernel gives when it is precomputed.
bool Solver::solves_quickly(Iterate& iterate) {
  const auto& diagonal = iterate.problem.diagonal;
  if (iterate.size() > kSmallRows || *std::max_element(diagonal.begin(), diagonal.end()) > 0)
    return false;
  const auto most_steps = kTrialStepsPerRow * static_cast<std::int64_t>(iterate.size());
  Iterate trial(iterate.problem, iterate.beta, std::min(iterate.max_iter, most_steps));
  compute_residuals<double>(trial);
  if (solve_by_smo<double>(trial) != Status::converged) return false;
  iterate.beta = std::move(trial.beta);
  iterate.residual = std::move(trial.residual);
  iterate.n_iter = trial.n_iter;
  return true;
}

// Each method that fails hands its iterate to a more careful one.
QPResult Solver::solve_by_kernel(Iterate& iterate, const Route& route) {
  const bool eliminates = route.method == Route::Method::elimination;
  const bool is_warm = !iterate.support().rows.empty();
  const double scale = std::max(tol_ / settings_.tol, largest_bound(iterate.problem));
  if (route.single && gram_.single_error() * scale < 100 * tol_) {
    start_residuals<float>(iterate);
    if (is_warm) iterate.rescale();
    const Status status = eliminates ? solve_by_elimination<float>(iterate)
                                     : solve_by_smo<float>(iterate, route.stores_lines);
    if (status == Status::converged) return iterate.result(status);
    std::get<0>(eliminations_).reset();
    compute_residuals<double>(iterate);
  } else {
    start_residuals<double>(iterate);
    if (is_warm) iterate.rescale();
  }
  if (route.double_factor && route.method != Route::Method::smo && !iterate.exhausted()) {
    const Status status = solve_by_elimination<double>(iterate);
    if (status == Status::converged) return iterate.result(status);
    // SMO cannot do better than a factor, unless there is none.
    if (std::get<1>(eliminations_)->is_factored()) return iterate.result(status);
  }
  // The route has no room for lines in double precision if it starts in single.
  return iterate.result(solve_by_smo<double>(iterate, route.stores_lines && !route.single));
}

template <class T>
void Solver::compute_residuals(Iterate& iterate) {
  peak_ = magnitude_of(iterate.beta);
  has_single_residuals_ = std::is_same_v<T, float>;
  const NonZeros support = iterate.support();
  if (support.rows.empty()) {
    iterate.residual = iterate.problem.p;
    return;
  }
  std::vector<double> products(iterate.size(), 0.0);
  matrix<T>().add(support.rows, support.values.data(), iterate.all, products.data());
  iterate.set_residual(iterate.all, products);
}

// A cache needs the support vectors' rows anyway, and computes them fastest all at once.
bool Solver::carries_residuals() const {
  return gram_.size() >= kRowsToCarry && !gram_.shared().caches();
}

// Updates drift by the rounding of each term of Kβ, which matters only at extreme scales.
bool Solver::may_drift(double magnitude) const {
  return !(1e-13 * magnitude * gram_.shared().scale() < tol_);
}

template <class T>
void Solver::start_residuals(Iterate& iterate) {
  peak_ = std::max(carry_.peak, magnitude_of(iterate.beta));
  if (!carries_residuals() || carry_.peak == 0 || may_drift(peak_))
    return compute_residuals<T>(iterate);
  const auto products = carry_.products.extend<T>(gram_, sum_by_row(iterate.beta));
  if (!products) return compute_residuals<T>(iterate);
  has_single_residuals_ = std::is_same_v<T, float>;
  iterate.set_residual(iterate.all, row_of_.empty() ? *products : gather(*products, row_of_));
}

void Solver::leave_residuals(const QPResult& result) {
  std::vector<double> products(gram_.size());
  for (const Index i : index_range(0, result.values.size())) {
    products[row_of_.empty() ? i : row_of_[i]] = result.values[i] - result.bias;
  }
  carry_.products = {gram_, sum_by_row(result.beta), std::move(products), has_single_residuals_};
  carry_.peak = std::max(peak_, magnitude_of(result.beta));
}

std::vector<double> Solver::sum_by_row(const std::vector<double>& beta) const {
  if (row_of_.empty()) return beta;
  std::vector<double> sums(gram_.size(), 0.0);
  for (std::size_t i = 0; i < beta.size(); ++i) sums[row_of_[i]] += beta[i];
  return sums;
}

void Solver::leave_factor() {
  auto& [single, precise] = eliminations_;
  if (precise && precise->is_factored()) {
    carry_.factors = std::tuple(Factor<float>(), precise->take_factor());
  } else if (single && single->is_factored()) {
    carry_.factors = std::tuple(single->take_factor(), Factor<double>());
  }
}

void Solver::compute_exact_residuals(Iterate& iterate, Indices rows) {
  const NonZeros support = iterate.support();
  std::vector<double> products(rows.size(), 0.0);
  const auto add_exact = [&](auto... arguments) { gram_.add_exact(arguments...); };
  if (row_of_.empty()) {
    add_exact(Indices(support.rows), support.values.data(), rows, products.data());
  } else {
    add_by_row(row_of_, support.rows, support.values.data(), rows, products.data(), add_exact);
  }
  iterate.set_residual(rows, products);
}

// Recomputes in double precision every residual that could be an extreme but for rounding, and
// says whether the conditions hold.
bool Solver::check_single(Iterate& iterate) {
  const QP& problem = iterate.problem;
  double beta_squared = 0;
  double w_squared = 0;  // βᵀKβ
  bool has_diagonal = false;
  for (const Index i : iterate.all) {
    const double beta = iterate.beta[i];
    beta_squared += beta * beta;
    w_squared += beta * (problem.p[i] - iterate.residual[i] - problem.diagonal[i] * beta);
    has_diagonal |= problem.diagonal[i] > 0;
  }
  // Independent errors add in squares, and this counts every kernel value as 1.
  const double estimate = 2 * gram_.single_error() * std::sqrt(beta_squared);
  // Discrete rows repeat their errors, so add what is cheap: where D = 0 few rows are near the
  // bias.
  double doubt = estimate + tol_ * (has_diagonal ? 0.1 : 1);
  // Where D > 0, callers take ‖w‖ from the values.
  const bool whole_support =
      has_diagonal && estimate * std::sqrt(beta_squared) > kNormError * w_squared;
  const Extremes extremes = iterate.extremes();
  const std::size_t stride = n_pieces(iterate.size(), kSampledRows);
  std::vector<Index> unchecked = iterate.all;
  double error = 0;
  // The errors that are measured test the estimate. While it fails, more rows are in doubt.
  do {
    doubt = std::max(doubt, 8 * error);
    std::vector<Index> doubtful, others;
    for (const Index i : unchecked) {
      const double residual = iterate.levelled(i, extremes);
      const bool near = (iterate.can_rise(i) && residual >= extremes.top - doubt) ||
                        (iterate.can_fall(i) && residual <= extremes.bottom + doubt);
      const bool sampled = static_cast<std::size_t>(i) % stride == 0;
      (near || sampled || (whole_support && iterate.beta[i] != 0) ? doubtful : others).push_back(i);
    }
    unchecked = std::move(others);
    const auto rounded = gather(iterate.residual, doubtful);
    compute_exact_residuals(iterate, doubtful);
    for (std::size_t k = 0; k < doubtful.size(); ++k) {
      error = std::max(error, std::abs(rounded[k] - iterate.residual[doubtful[k]]));
    }
  } while (error > doubt / 4);
  return iterate.extremes().violation() <= tol_;
}

template <class T>
Status Solver::solve_by_smo(Iterate& iterate, bool stores_lines) {
  constexpr bool is_single = std::is_same_v<T, float>;
  double goal = tol_ * (is_single ? kSingleGoal : 1);
  for (int round = 0; round < kMostRounds; ++round, goal *= 0.7) {
    if (stores_lines) {
      run_stored_smo(gram_.lines<T>(), iterate, goal, settings_.shrinking, team_);
    }
    const Status status = run_smo(matrix<T>(), iterate, goal, settings_.shrinking, team_);
    if (status != Status::converged) return status;
    if constexpr (is_single) {
      if (check_single(iterate)) return status;
    } else {
      if (!may_drift(std::max(peak_, magnitude_of(iterate.beta)))) return status;
      compute_residuals<double>(iterate);
      if (iterate.extremes().violation() <= tol_) return status;
    }
  }
  return Status::stalled;
}

template <class T>
Status Solver::solve_by_elimination(Iterate& iterate) {
  constexpr bool is_single = std::is_same_v<T, float>;
  auto& elimination = std::get<std::optional<Elimination<T>>>(eliminations_);
  const double tol = tol_;
  if (!elimination) {
    auto earlier = std::exchange(std::get<Factor<T>>(carry_.factors), {});
    elimination.emplace(matrix<T>(), iterate.problem, data_rows(), std::move(earlier),
                        *settings_.blas, team_);
  }
  if (!elimination->is_factored()) return Status::stalled;
  double least = kInfinity;
  for (int n_idle = 0; n_idle < kMostRounds;) {
    if (iterate.extremes().violation() <= tol * (is_single ? kSingleGoal : 1)) {
      if (!is_single || check_single(iterate)) return Status::converged;
      ++n_idle;
    }
    if (iterate.exhausted()) return Status::iteration_limit;
    const double violation = iterate.extremes().violation();
    const auto [n_admitted, n_refused] = elimination->admit_violators(iterate, tol);
    if (n_admitted > 0) {
      least = kInfinity;
    } else if (violation > least / 2) {
      ++n_idle;
    }
    least = std::min(least, violation);
    // While rows are still entering, a precise solution would be wasted.
    const double goal = std::max(tol / 3, n_refused > 0    ? violation * 0.03
                                          : n_admitted > 0 ? violation * 1e-3
                                                           : 0);
    const NonZeros changes = elimination->step(iterate, goal);
    if constexpr (is_single) {
      subtract_changes(matrix<T>(), changes, iterate.all, iterate);
    } else {
      compute_residuals<double>(iterate);
    }
  }
  return Status::stalled;
}

QPResult solve_qp(const Kernel& kernel, const Rows& rows, const QP& problem,
                  const Settings& settings) {
  kernel.check();
  rows.check();
  problem.check();
  settings.check();
  if (problem.rows.empty()) {
    require(rows.n_rows == problem.p.size(), "the problem must have one variable for each row");
  } else {
    require(static_cast<std::size_t>(problem.rows.back()) < rows.n_rows,
            "a variable's row is out of range");
  }
  Team team(settings.execution);
  SharedKernel shared(kernel, rows, index_range(0, rows.n_rows));
  const Route route = choose_route(shared, problem, settings, {});
  if (shared.worth_caching()) shared.enable_cache(memory_budget(shared, settings) - route.bytes);
  Gram gram(shared, {{0, static_cast<Index>(rows.n_rows)}}, team);
  Carry carry;
  return Solver(gram, settings, team, carry).solve(problem, route, {});
}

}  // namespace pytsvm
