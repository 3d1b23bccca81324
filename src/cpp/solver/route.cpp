#include "solver/route.hpp"

#include <algorithm>
#include <cmath>

#include "solver/elimination.hpp"
#include "solver/newton.hpp"
#include "solver/set_chooser.hpp"
#include "solver/stored_smo.hpp"

namespace pytsvm {
namespace {

constexpr double kMegabyte = 1 << 20;
// Below this many rows, checking single precision costs what it saves.
constexpr std::size_t kFewRows = 200;
// What single precision typically adds to a residual, for each unit of the largest multiplier.
constexpr double kSingleError = 5e-7;
// Working sets of neighbours, and symmetry where rows are stored, save the rest.
constexpr double kShareOfPassesIfRadial = 0.6;
// Below the first size one working set holds all the rows. Above the second, stored lines come from
// so far away that working sets are as fast, and those can use several threads.
constexpr std::size_t kLeastStoredRows = 257;
constexpr std::size_t kMostStoredRows = 6144;
// What stored lines cost beside working sets, and the memory of their shorter copies.
constexpr double kShareOfPassesIfStored = 0.35;
constexpr double kRoomForParts = 1.15;
// Up to this many columns, a Newton step costs little more than reading the rows.
constexpr double kFewColumns = 64;

std::size_t count_rows(const QP& problem) {
  std::size_t count = problem.p.size();
  for (std::size_t i = 1; i < problem.rows.size(); ++i)
    count -= problem.rows[i] == problem.rows[i - 1];
  return count;
}

Route::Method linear_method(const SharedKernel& shared, const QP& problem,
                            const Settings& settings) {
  const Rows& rows = shared.rows();
  const auto n = static_cast<double>(count_rows(problem));
  const auto d = static_cast<double>(rows.n_columns);
  // By the values, not by the storage, so that dense and sparse input give the same model.
  const double non_zeros = shared.layout().non_zeros;
  const bool sparse = non_zeros < 0.1 * d;
  const bool narrow = d <= kFewColumns || (d <= n / 2 && d <= (sparse ? 256 : 4096));
  if (narrow && settings.blas != nullptr && Newton::applies(problem)) return Route::Method::newton;
  return sparse || d <= n / 2 ? Route::Method::coordinate : Route::Method::smo;
}

// About as many steps of SMO as cost what Newton's method would, and never few.
std::optional<std::int64_t> steps_before_newton(const SharedKernel& shared, const QP& problem,
                                                const Settings& settings) {
  const auto d = static_cast<double>(shared.rows().n_columns);
  const bool fits = d <= 4096 && 3 * sizeof(double) * d * d <= settings.cache_size * kMegabyte;
  if (!fits || settings.blas == nullptr || !Newton::applies(problem)) return std::nullopt;
  return static_cast<std::int64_t>(1e6 + d * d * (d + static_cast<double>(problem.p.size())) / 1e3);
}

// Completes a route that starts with `method`. Elimination replaces SMO where it costs less.
Route route_for(Route::Method method, const SharedKernel& shared, const QP& problem,
                const Settings& settings, Company company) {
  Route route;
  route.method = method;
  const std::size_t n_variables = problem.p.size();
  const std::size_t n_rows = count_rows(problem);
  const auto n = static_cast<double>(n_rows);
  const KernelType type = shared.kernel().type;

  std::size_t n_linear = 0;
  double log_diagonal = 0;
  double last_diagonal = 1;  // neighbours mostly have the same
  double last_log = 0;
  double least_diagonal = kInfinity;
  for (std::size_t i = 0; i < n_variables; ++i) {
    if (!is_linear_row(problem, i)) continue;
    ++n_linear;
    if (problem.diagonal[i] != last_diagonal)
      last_log = std::log(last_diagonal = problem.diagonal[i]);
    log_diagonal += last_log;
    least_diagonal = std::min(least_diagonal, problem.diagonal[i]);
  }
  // Single precision is tried where its error in a residual is near `tol` at worst. Each result is
  // then checked in double precision, and corrected if need be.
  const double largest = std::max({1.0, largest_bound(problem), 1 / least_diagonal});
  route.single =
      shared.kernel().is_radial() && n_rows > kFewRows && kSingleError * largest <= settings.tol;

  const double budget = memory_budget(shared, settings);
  const double precision = route.single ? 1 : 2;
  const double stored = 2 * kCyclesPerByte * sizeof(float);
  const bool is_stored = type == KernelType::precomputed ||
                         (shared.worth_caching() && 4 * precision * n * n <= budget);
  const double pass = precision * n * n * (is_stored ? stored : shared.layout().cycles_per_value);
  route.cycles = 2 * pass;
  const double line_bytes = kRoomForParts * sizeof(float) * precision * n * (n + 64);
  route.stores_lines = shared.kernel().is_radial() && !shared.worth_caching() &&
                       n_rows >= kLeastStoredRows && n_rows <= kMostStoredRows &&
                       line_bytes * static_cast<double>(company.n_side_by_side) <= budget &&
                       suits_stored_smo(problem);
  if (route.stores_lines) route.bytes = line_bytes;
  if (!route.uses_kernel()) {
    route.cycles = 100 * n * (10 + shared.layout().non_zeros);
  }
  if (n_linear == 0 || settings.blas == nullptr || route.method == Route::Method::newton)
    return route;

  // SMO's passes over the matrix grow about as the root of the linear rows' condition number.
  // Elimination costs a Cholesky factor, and a solve and a product for each row that enters.
  const auto f = static_cast<double>(n_linear);
  const double entering = 0.6 * static_cast<double>(n_variables - n_linear);
  const double stiffness = shared.scale() / std::exp(log_diagonal / f);
  const double n_passes =
      std::log(1 / std::min(settings.tol, 0.1)) * (0.5 + 0.9 * std::sqrt(stiffness));
  const double share = (f + entering) / n;
  const double saving =
      shared.kernel().is_radial() && n_rows >= kRowsForLocalSets ? kShareOfPassesIfRadial : 1;
  const double smo =
      (route.stores_lines ? kShareOfPassesIfStored : saving) * n_passes * share * share * pass;
  const double n_products = f * f * f / 6 + entering * f * (f + entering) / 2;
  const double elimination =
      precision * n_products / 12 / static_cast<double>(company.n_uses) + 5 * share * pass;
  const double single_bytes = Elimination<float>::bytes(n_linear, n_variables - n_linear);
  const double double_bytes = Elimination<double>::bytes(n_linear, n_variables - n_linear);
  route.double_factor = double_bytes <= budget;
  if (route.method == Route::Method::coordinate) return route;
  route.cycles = smo;
  if (elimination > smo || (route.single ? single_bytes : double_bytes) > budget) return route;
  route.method = Route::Method::elimination;
  route.stores_lines = false;
  route.cycles = elimination;
  route.factor_bytes = precision * Elimination<float>::bytes(n_linear, 0);
  route.bytes = route.double_factor ? double_bytes : single_bytes;
  return route;
}

// Newton's method costs the cube of the columns, and the kernel matrix the square of the rows. If
// the matrix is cheaper, SMO goes first, for as long as Newton's method would have taken.
std::optional<Route> route_before_newton(const SharedKernel& shared, const QP& problem,
                                         const Settings& settings, Company company) {
  const auto n = static_cast<double>(count_rows(problem));
  const auto d = static_cast<double>(shared.rows().n_columns);
  if (d <= kFewColumns || !steps_before_newton(shared, problem, settings)) return std::nullopt;
  // In cycles, for the usual 40 to 50 steps.
  const double newton = d * (1.5 * d * d + n * (0.5 * d + 180));
  double cycles = n * n * (2 * shared.layout().cycles_per_value + 10);
  Route route = route_for(Route::Method::smo, shared, problem, settings, company);
  if (route.method == Route::Method::elimination) {
    cycles += route.cycles;
  } else if (*std::max_element(problem.diagonal.begin(), problem.diagonal.end()) > 0) {
    return std::nullopt;
  }
  if (cycles > newton) return std::nullopt;
  route.steps_before_newton = static_cast<std::int64_t>(newton / (2000 + n));
  return route;
}

}  // namespace

double largest_bound(const QP& problem) {
  double largest = 0;
  for (const auto* bounds : {&problem.lower, &problem.upper}) {
    for (const double bound : *bounds) {
      if (std::isfinite(bound)) largest = std::max(largest, std::abs(bound));
    }
  }
  return largest;
}

double memory_budget(const SharedKernel& shared, const Settings& settings) {
  const double budget = settings.cache_size * kMegabyte;
  if (shared.kernel().type != KernelType::linear) return budget;
  // The linear kernel's memory grows with the input, not with the square of the rows.
  const double input = sizeof(double) * static_cast<double>(shared.rows().n_stored());
  return std::min(budget, std::max(64 * kMegabyte, 2 * input));
}

Route choose_route(const SharedKernel& shared, const QP& given, const Settings& settings,
                   Company company) {
  std::optional<SplitQP> split;
  const QP& problem = SplitQP::is_needed(given) ? split.emplace(given).parts() : given;
  if (shared.kernel().type != KernelType::linear) {
    return route_for(Route::Method::smo, shared, problem, settings, company);
  }
  Route route =
      route_for(linear_method(shared, problem, settings), shared, problem, settings, company);
  if (route.method == Route::Method::newton) {
    return route_before_newton(shared, problem, settings, company).value_or(route);
  }
  route.steps_before_newton = steps_before_newton(shared, problem, settings);
  return route;
}

}  // namespace pytsvm
