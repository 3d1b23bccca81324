// Schedules many planes on one training set, so that they share all that they can.

#include "pytsvm/planes.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>
#include <tuple>

#include "models/plane_problem.hpp"
#include "runtime/require.hpp"
#include "solver/solver.hpp"

namespace pytsvm {
namespace {

// Below this a problem's own steps are too short to share among threads well.
constexpr double kSmallProblemCycles = 3e8;
// With no more columns than this, much of a Newton step is work on vectors, by one thread.
constexpr std::size_t kFewColumns = 32;

// Planes that differ in C and the ridge alone, in the order in which they are solved.
struct Chain {
  std::vector<Index> classes;
  std::vector<std::size_t> specs;
  std::vector<Route> routes;
};

// The rows of positive weight, by class and then in order.
std::vector<Index> rows_by_class(const TrainingSet& data) {
  std::vector<Index> order;
  for (const Index row : index_range(0, data.rows.n_rows)) {
    const double weight = data.weights ? data.weights[row] : 1;
    require(std::isfinite(weight) && weight >= 0, "weights must be finite and not negative");
    require(data.classes[row] >= 0, "classes must not be negative");
    if (weight > 0) order.push_back(row);
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](Index a, Index b) { return data.classes[a] < data.classes[b]; });
  return order;
}

std::vector<Chain> make_chains(const std::vector<PlaneSpec>& specs) {
  std::map<std::tuple<std::vector<Index>, std::vector<Index>, Loss, bool>, Chain> by_kind;
  for (std::size_t s = 0; s < specs.size(); ++s) {
    const PlaneSpec& spec = specs[s];
    std::vector<Index> classes = spec.first;
    classes.insert(classes.end(), spec.second.begin(), spec.second.end());
    std::sort(classes.begin(), classes.end());
    Chain& chain = by_kind[{classes, spec.first, spec.loss, spec.has_bias}];
    chain.classes = std::move(classes);
    chain.specs.push_back(s);
  }
  std::vector<Chain> chains;
  for (auto& [kind, chain] : by_kind) {
    // From the most regularised plane to the least.
    std::stable_sort(chain.specs.begin(), chain.specs.end(), [&](std::size_t a, std::size_t b) {
      return std::pair(-specs[a].ridge, specs[a].C) < std::pair(-specs[b].ridge, specs[b].C);
    });
    chains.push_back(std::move(chain));
  }
  return chains;
}

class Fitter {
 public:
  Fitter(const Kernel& kernel, const TrainingSet& data, const std::vector<PlaneSpec>& specs,
         const Settings& settings)
      : data_(data),
        specs_(specs),
        settings_(settings),
        team_(settings.execution),
        source_(kernel, data.rows, rows_by_class(data)),
        chains_(make_chains(specs)),
        fits_(specs.size()) {}

  std::vector<PlaneFit> run() {
    double most_bytes = 0;
    double most_cycles = 0;
    double all_cycles = 0;
    bool uses_kernel = false;
    for (Chain& chain : chains_) {
      plan(chain);
      for (const Route& route : chain.routes) {
        most_bytes = std::max(most_bytes, route.bytes);
        most_cycles = std::max(most_cycles, route.cycles);
        all_cycles += route.cycles;
        uses_kernel |= route.uses_kernel();
      }
    }
    const double budget = memory_budget(source_, settings_);
    if (uses_kernel && source_.worth_caching()) source_.enable_cache(budget - most_bytes);
    const Route::Method method = chains_[0].routes[0].method;
    const bool is_mostly_serial =
        method == Route::Method::coordinate ||
        (method == Route::Method::newton && data_.rows.n_columns <= kFewColumns &&
         chains_.size() >= team_.size());
    const bool shares_well =
        most_cycles < kSmallProblemCycles || chains_.size() >= 4 * team_.size() || is_mostly_serial;
    if (!source_.caches() && chains_.size() > 1 && shares_well &&
        most_bytes * static_cast<double>(std::min(team_.size(), chains_.size())) <= budget) {
      run_side_by_side(all_cycles);
    } else {
      run_in_turn();
    }
    return std::move(fits_);
  }

 private:
  // The points of some classes. With many classes those of a pair stay apart, so that each class's
  // own kernel values serve all of its pairs.
  std::vector<Range> ranges_of(const std::vector<Index>& classes) const {
    const auto& order = source_.order();
    std::vector<Range> ranges;
    std::size_t n_points = 0;
    for (const Index label : classes) {
      const auto before = [&](auto is_before) {
        return static_cast<Index>(std::partition_point(order.begin(), order.end(), is_before) -
                                  order.begin());
      };
      const Range range{before([&](Index row) { return data_.classes[row] < label; }),
                        before([&](Index row) { return data_.classes[row] <= label; })};
      if (range.size() > 0) ranges.push_back(range);
      n_points += range.size();
    }
    if (n_points == order.size()) return {{0, static_cast<Index>(n_points)}};
    return ranges;
  }

  void plan(Chain& chain) {
    const Gram gram(source_, ranges_of(chain.classes), team_);
    for (const std::size_t s : chain.specs) {
      team_.check();
      const auto n_uses =
          std::count_if(chain.specs.begin(), chain.specs.end(), [&](std::size_t other) {
            return specs_[other].ridge == specs_[s].ridge &&
                   (specs_[s].loss == Loss::twin || specs_[other].C == specs_[s].C);
          });
      chain.routes.push_back(choose_route(source_, plane_problem(specs_[s], data_, gram.rows()),
                                          settings_, static_cast<std::size_t>(n_uses)));
    }
  }

  void run_in_turn() {
    std::optional<Gram> gram;
    const auto total = static_cast<double>(specs_.size());
    double n_begun = 0;
    for (std::size_t c = 0; c < chains_.size(); ++c) {
      if (c == 0 || chains_[c].classes != chains_[c - 1].classes) {
        gram.emplace(source_, ranges_of(chains_[c].classes), team_);
      }
      solve(chains_[c], *gram, team_, [&] {
        team_.begin_stage(n_begun / total, (n_begun + 1) / total);
        ++n_begun;
      });
    }
  }

  void run_side_by_side(double cycles) {
    std::atomic<std::size_t> n_begun{0};
    team_.run(chains_.size(), cycles, [&](std::size_t c, std::size_t) {
      Team alone(&team_);
      Gram gram(source_, ranges_of(chains_[c].classes), alone);
      solve(chains_[c], gram, alone, [&] {
        team_.report(static_cast<double>(n_begun++) / static_cast<double>(specs_.size()));
      });
    });
  }

  template <class OnBegin>
  void solve(const Chain& chain, Gram& gram, Team& team, OnBegin on_begin) {
    Solver solver(gram, settings_, team);
    // The last plane with this ridge, or for a new ridge the first with the last one.
    const PlaneFit* last = nullptr;
    const PlaneFit* first_of_ridge = nullptr;
    for (std::size_t k = 0; k < chain.specs.size(); ++k) {
      on_begin();
      const PlaneSpec& spec = specs_[chain.specs[k]];
      PlaneFit& fit = fits_[chain.specs[k]];
      if (k == 0 || spec.ridge != specs_[chain.specs[k - 1]].ridge) {
        last = std::exchange(first_of_ridge, &fit);
      }
      std::vector<double> start;
      if (!spec.start_rows.empty()) {
        start = given_start(spec, gram.rows());
      } else if (last != nullptr && last->solution.status == Status::converged) {
        start = last->solution.beta;
      }
      fit.rows = gram.rows();
      fit.solution =
          solver.solve(plane_problem(spec, data_, fit.rows), chain.routes[k], std::move(start));
      last = &fit;
    }
  }

  std::vector<double> given_start(const PlaneSpec& spec, const std::vector<Index>& rows) const {
    std::vector<double> by_row(data_.rows.n_rows, 0.0);
    for (std::size_t k = 0; k < spec.start_rows.size(); ++k) {
      const auto row = static_cast<std::size_t>(spec.start_rows[k]);
      require(row < by_row.size(), "a start row is out of range");
      by_row[row] = spec.start_beta[k];
    }
    return gather(by_row, rows);
  }

  const TrainingSet& data_;
  const std::vector<PlaneSpec>& specs_;
  const Settings& settings_;
  Team team_;
  Source source_;
  std::vector<Chain> chains_;
  std::vector<PlaneFit> fits_;
};

}  // namespace

std::vector<PlaneFit> fit_planes(const Kernel& kernel, const TrainingSet& data,
                                 const std::vector<PlaneSpec>& specs, const Settings& settings) {
  kernel.check();
  data.rows.check();
  settings.check();
  require(data.rows.n_rows > 0 && data.classes != nullptr, "there must be rows, each with a class");
  for (const PlaneSpec& spec : specs) check(spec);
  if (specs.empty()) return {};
  return Fitter(kernel, data, specs, settings).run();
}

}  // namespace pytsvm
