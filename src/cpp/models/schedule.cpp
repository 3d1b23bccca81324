// Schedules many planes on one training set, so that they share all that they can.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <tuple>
#include <utility>

#include "models/decision_scale.hpp"
#include "models/problems.hpp"
#include "runtime/require.hpp"
#include "solver/solver.hpp"

namespace pytsvm {
namespace {

// Below this a problem ends before another thread could help it much.
constexpr double kSmallProblemCycles = 1e7;
// What even the smallest problem costs.
constexpr double kCyclesToBegin = 1e4;
// Small problems are handed to the threads in about this many batches.
constexpr std::size_t kMostTasks = 1024;

// A route leaves memory for this many problems at once, whatever the number of threads.
constexpr std::size_t kSideBySide = 8;

// Problems that differ in their costs, ridge, ε and ν alone, in the order in which they are solved.
using Chain = Span<std::size_t>;

// The rows of positive weight, by subset and then in order.
std::vector<Index> rows_by_subset(const TrainingRows& data) {
  std::vector<Index> order;
  order.reserve(data.rows.n_rows);
  Index last_subset = 0;
  for (const Index row : index_range(0, data.rows.n_rows)) {
    const double weight = data.weight(row);
    require(std::isfinite(weight) && weight >= 0, "weights must be finite and not negative");
    require(data.subsets[row] >= 0, "classes must not be negative");
    if (weight > 0) order.push_back(row);
    last_subset = std::max(last_subset, data.subsets[row]);
  }
  // A radix sort, of which a few classes need one pass.
  for (std::int64_t shift = 0; (std::int64_t{last_subset} >> shift) > 0; shift += 8) {
    const auto digit = [&](Index row) { return (data.subsets[row] >> shift) & 255; };
    std::size_t starts[257] = {};
    for (const Index row : order) ++starts[digit(row) + 1];
    std::partial_sum(std::begin(starts), std::end(starts), starts);
    for (const Index row : std::vector<Index>(order)) order[starts[digit(row)]++] = row;
  }
  return order;
}

// Compares two problems' terms in order, each by its key.
template <class Key>
bool precedes(const PlaneProblem& a, const PlaneProblem& b, Key key) {
  return std::lexicographical_compare(
      a.terms.begin(), a.terms.end(), b.terms.begin(), b.terms.end(),
      [&](const LossTerm& x, const LossTerm& y) { return key(x) < key(y); });
}

// An order in which the problems of a chain are equal, and those on the same rows are neighbours.
bool chain_precedes(const PlaneProblem& a, const PlaneProblem& b) {
  const auto rows = [](const LossTerm& term) { return term.subset; };
  const auto loss = [](const LossTerm& term) {
    return std::tuple(term.target, term.loss, term.nu > 0);
  };
  if (precedes(a, b, rows) || precedes(b, a, rows)) return precedes(a, b, rows);
  return a.has_bias != b.has_bias ? b.has_bias : precedes(a, b, loss);
}

bool is_more_regularised(const PlaneProblem& a, const PlaneProblem& b) {
  if (a.ridge != b.ridge) return a.ridge > b.ridge;
  return precedes(
      a, b, [](const LossTerm& term) { return std::tuple(-term.epsilon, -term.nu, term.cost); });
}

// A factor depends on the diagonal, to which only the squared losses add.
bool shares_factor(const PlaneProblem& a, const PlaneProblem& b) {
  return a.ridge == b.ridge && std::equal(a.terms.begin(), a.terms.end(), b.terms.begin(),
                                          [](const LossTerm& x, const LossTerm& y) {
                                            return x.loss != RowLoss::squared ||
                                                   (x.cost == y.cost && x.epsilon == y.epsilon);
                                          });
}

class Scheduler {
 public:
  using Take = std::function<void(std::size_t, PlaneFit)>;

  Scheduler(const Kernel& kernel, const TrainingRows& data,
            const std::vector<PlaneProblem>& problems, const Settings& settings, const Take& take,
            Growth* growth)
      : data_(data),
        problems_(problems),
        settings_(settings),
        take_(take),
        growth_(growth),
        team_(settings.execution),
        shared_(kernel, data.rows, rows_by_subset(data)) {}

  void run() {
    make_chains();
    if (chains_.empty()) return;
    plan();
    double most_bytes = 0;
    double all_cycles = 0;
    bool uses_kernel = false;
    for (const std::size_t number : open_) {
      most_bytes = std::max(most_bytes, routes_[number].bytes);
      all_cycles += routes_[number].cycles + kCyclesToBegin;
      uses_kernel |= routes_[number].uses_kernel();
    }
    double budget = memory_budget(shared_, settings_);
    if (growth_) budget -= plan_carries(budget - most_bytes);
    if (uses_kernel && shared_.worth_caching()) shared_.enable_cache(budget - most_bytes);
    const std::size_t n_wanted = std::min(team_.size(), chains_.size());
    std::size_t n_at_once = n_wanted;
    while (n_at_once > 1 && most_bytes * static_cast<double>(n_at_once) > budget) --n_at_once;
    if (!shared_.caches() && n_at_once > 1 && n_at_once >= std::min(n_wanted, kSideBySide)) {
      run_side_by_side(all_cycles, n_at_once);
    } else {
      run_in_turn();
    }
  }

 private:
  std::vector<Index> subsets_in_order() const {
    std::vector<Index> subsets;
    for (const Index row : shared_.order()) subsets.push_back(data_.subsets[row]);
    return subsets;
  }

  Range points_of(const LossTerm& term) const {
    const auto start = subset_of_point_.begin();
    const auto [first, last] = std::equal_range(start, subset_of_point_.end(), term.subset);
    return {static_cast<Index>(first - start), static_cast<Index>(last - start)};
  }

  // The points of a problem. With many classes those of a pair stay apart, so that each class's
  // own kernel values serve all of its pairs.
  std::vector<Range> ranges_of(Chain chain) const {
    const PlaneProblem& problem = problems_[chain[0]];
    std::vector<Range> ranges;
    ranges.reserve(problem.terms.size());
    std::size_t n_points = 0;
    for (const LossTerm& term : problem.terms) {
      const Range range = points_of(term);
      if (range.size() == 0 || (!ranges.empty() && ranges.back().begin == range.begin)) continue;
      ranges.push_back(range);
      n_points += range.size();
    }
    if (n_points == shared_.order().size()) return {{0, static_cast<Index>(n_points)}};
    return ranges;
  }

  // The target that all the rows of a problem have, if there is one. It is 0 for no rows.
  std::optional<double> only_target(const PlaneProblem& problem) const {
    std::optional<double> target;
    for (const LossTerm& term : problem.terms) {
      if (points_of(term).size() == 0) continue;
      if (problem.nu_form() == NuForm::one_class) return std::nullopt;
      if (data_.targets || term.target != target.value_or(term.target)) return std::nullopt;
      target = term.target;
    }
    return target.value_or(0);
  }

  // Hands over the constant planes, and sorts the other problems into chains.
  void make_chains() {
    for (std::size_t number = 0; number < problems_.size(); ++number) {
      if (const auto target = only_target(problems_[number])) {
        PlaneFit constant;
        constant.solution.bias = *target;
        take_(number, std::move(constant));
      } else {
        open_.push_back(number);
      }
    }
    const auto comes_first = [&](std::size_t i, std::size_t j) {
      const PlaneProblem& a = problems_[i];
      const PlaneProblem& b = problems_[j];
      return chain_precedes(a, b) || (!chain_precedes(b, a) && is_more_regularised(a, b));
    };
    if (!std::is_sorted(open_.begin(), open_.end(), comes_first)) {
      std::stable_sort(open_.begin(), open_.end(), comes_first);
    }
    for (std::size_t first = 0, end = 1; end <= open_.size(); ++end) {
      if (end < open_.size() && !chain_precedes(problems_[open_[first]], problems_[open_[end]])) {
        continue;
      }
      chains_.emplace_back(&open_[first], end - first);
      first = end;
    }
  }

  // Calls work(chain, team) for every chain, `n_at_once` at a time. Its team may grow to
  // `most_threads`.
  template <class Work>
  void for_each_chain(double cycles, std::size_t n_at_once, std::size_t most_threads, Work work) {
    const std::size_t batch = n_pieces(chains_.size(), kMostTasks);
    std::atomic<std::size_t> next{0};
    team_.run(std::min(n_at_once, chains_.size()), cycles, [&](std::size_t, std::size_t) {
      for (std::size_t first; (first = next.fetch_add(batch)) < chains_.size();) {
        team_.check();
        Team own(&team_, most_threads);
        for (const Chain chain : Span(chains_).part(first, batch)) work(chain, own);
      }
    });
  }

  // Decides whether the factors are kept for the next call, and returns the memory that they take.
  double plan_carries(double spare_bytes) {
    growth_->planes.resize(problems_.size());
    double bytes = 0;
    for (const Chain chain : chains_) bytes += routes_[chain[0]].factor_bytes;
    keeps_factors_ = bytes <= spare_bytes;
    if (keeps_factors_) return bytes;
    for (Carry& carry : growth_->planes) carry.factors = Carry().factors;
    return 0;
  }

  void plan() {
    routes_.resize(problems_.size());
    const double cycles = kCyclesToBegin / 4 * static_cast<double>(open_.size());
    for_each_chain(cycles, team_.size(), 1, [&](Chain chain, Team& team) {
      const Gram gram(shared_, ranges_of(chain), team);
      for (const std::size_t number : chain) {
        const PlaneProblem& problem = problems_[number];
        const auto n_uses = std::count_if(chain.begin(), chain.end(), [&](std::size_t other) {
          return shares_factor(problem, problems_[other]);
        });
        const Company company{static_cast<std::size_t>(n_uses),
                              std::min(chains_.size(), kSideBySide)};
        routes_[number] =
            choose_route(shared_, problem.dual(data_, gram.rows()), settings_, company);
        if (chain.size() > 1) team.check();
      }
    });
  }

  void run_in_turn() {
    const auto is_same = [](Range a, Range b) { return a.begin == b.begin && a.end == b.end; };
    std::optional<Gram> gram;
    std::vector<Range> ranges;
    const auto n_open = static_cast<double>(open_.size());
    double n_begun = 0;
    for (const Chain chain : chains_) {
      const std::vector<Range> own = ranges_of(chain);
      if (!std::equal(ranges.begin(), ranges.end(), own.begin(), own.end(), is_same)) {
        gram.emplace(shared_, ranges = own, team_);
      }
      solve(chain, *gram, team_, [&] {
        team_.begin_stage(n_begun / n_open, (n_begun + 1) / n_open);
        ++n_begun;
      });
    }
  }

  void run_side_by_side(double cycles, std::size_t n_at_once) {
    // A large problem takes over the threads that have none of their own left.
    const bool is_large = cycles > kSmallProblemCycles * static_cast<double>(chains_.size());
    const std::size_t most_threads =
        is_large ? std::min(team_.size(), 2 * n_pieces(team_.size(), chains_.size())) : 1;
    std::atomic<std::size_t> n_begun{0};
    for_each_chain(cycles, n_at_once, most_threads, [&](Chain chain, Team& team) {
      Gram gram(shared_, ranges_of(chain), team);
      solve(chain, gram, team, [&] {
        team_.report(static_cast<double>(n_begun++) / static_cast<double>(open_.size()));
      });
    });
  }

  template <class OnBegin>
  void solve(Chain chain, Gram& gram, Team& team, OnBegin on_begin) {
    Carry own;
    Solver solver(gram, settings_, team, growth_ ? growth_->planes[chain[0]] : own);
    // A plane starts from the last one with its ridge, or for a new ridge from the first with the
    // last ridge. These are their multipliers, or empty if they did not converge.
    std::vector<double> last;
    std::vector<double> first_of_ridge;
    for (std::size_t k = 0; k < chain.size(); ++k) {
      on_begin();
      const PlaneProblem& problem = problems_[chain[k]];
      const bool is_new_ridge = k == 0 || problem.ridge != problems_[chain[k - 1]].ridge;
      std::vector<double> start = std::exchange(is_new_ridge ? first_of_ridge : last, {});
      const QP dual = problem.dual(data_, gram.rows());
      if (!problem.start_rows.empty()) start = given_start(problem, dual, gram.rows());
      const auto scale_of = [&](const QPResult& found) {
        return decision_scale(problem, dual, found, [&] { return partner_level(problem); });
      };
      QPResult solution =
          solver.solve_to_scale(dual, routes_[chain[k]], std::move(start), scale_of);
      const bool is_of_use = k + 1 < chain.size() && solution.status == Status::converged;
      last = is_of_use ? solution.beta : std::vector<double>();
      if (is_new_ridge) first_of_ridge = last;
      take_(chain[k], {gram.rows(), problem.plane(dual, std::move(solution))});
    }
    if (keeps_factors_) solver.leave_factor();
  }

  // A limit on the mean, over its own class, of any twin plane here that has this one's classes
  // the other way round. The condition on its bias keeps that sum within the hinge's total cost.
  double partner_level(const PlaneProblem& problem) const {
    PlaneProblem mirror{problem.terms, problem.ridge, problem.has_bias, {}, {}};
    for (LossTerm& term : mirror.terms) {
      term.loss = term.loss == RowLoss::squared ? RowLoss::at_least : RowLoss::squared;
      term.target = 1 - term.target;
    }
    const auto first_of = [&](Chain chain) -> const PlaneProblem& { return problems_[chain[0]]; };
    const auto chain = std::partition_point(chains_.begin(), chains_.end(), [&](Chain other) {
      return chain_precedes(first_of(other), mirror);
    });
    if (chain == chains_.end() || chain_precedes(mirror, first_of(*chain))) return 1;
    double level = 0;
    for (const std::size_t number : *chain) {
      double own = 0;
      double hinge = 0;
      for (const LossTerm& term : problems_[number].terms) {
        const Range range = points_of(term);
        for (Index point = range.begin; point < range.end; ++point) {
          (term.loss == RowLoss::squared ? own : hinge) +=
              term.cost * data_.weight(shared_.order()[point]);
        }
      }
      level = std::max(level, hinge / own);
    }
    return level;
  }

  std::vector<double> given_start(const PlaneProblem& problem, const QP& dual,
                                  const std::vector<Index>& rows) const {
    std::vector<double> by_row(data_.rows.n_rows, 0.0);
    for (std::size_t k = 0; k < problem.start_rows.size(); ++k) {
      const auto row = static_cast<std::size_t>(problem.start_rows[k]);
      require(row < by_row.size(), "a start row is out of range");
      by_row[row] = problem.start_beta[k];
    }
    // A row's variables each take what they can of its multiplier.
    std::vector<double> start(dual.p.size());
    for (std::size_t i = 0; i < start.size(); ++i) {
      double& left = by_row[rows[dual.rows.empty() ? i : dual.rows[i]]];
      start[i] = std::clamp(left, dual.lower[i], dual.upper[i]);
      left -= start[i];
    }
    return start;
  }

  const TrainingRows& data_;
  const std::vector<PlaneProblem>& problems_;
  const Settings& settings_;
  const Take& take_;
  Growth* growth_;
  bool keeps_factors_ = false;
  Team team_;
  SharedKernel shared_;
  std::vector<Index> subset_of_point_ = subsets_in_order();
  std::vector<std::size_t> open_;  // the problems that need solving, chain by chain
  std::vector<Chain> chains_;
  std::vector<Route> routes_;  // by the problem's number
};

}  // namespace

void solve_planes(const Kernel& kernel, const TrainingRows& data,
                  const std::vector<PlaneProblem>& problems, const Settings& settings,
                  const std::function<void(std::size_t, PlaneFit)>& take, Growth* growth) {
  kernel.check();
  data.rows.check();
  settings.check();
  require(data.rows.n_rows > 0 && data.subsets != nullptr, "there must be rows, each in a subset");
  if (data.targets) Rows::dense(data.targets, 1, data.rows.n_rows).check();
  for (const PlaneProblem& problem : problems) problem.check();
  if (!problems.empty()) Scheduler(kernel, data, problems, settings, take, growth).run();
}

}  // namespace pytsvm
