#include "solver/smo.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernel/simd/loops.hpp"
#include "runtime/knob.hpp"
#include "runtime/require.hpp"
#include "solver/subproblem.hpp"
#include "solver/working_set.hpp"

namespace pytsvm {
namespace {

template <class T>
class Smo {
 public:
  Smo(Matrix<T>& matrix, Iterate& iterate, Team& team)
      : matrix_(matrix),
        iterate_(iterate),
        team_(team),
        selector_(iterate.size()),
        subproblem_(matrix, iterate, team),
        active_(iterate.all),
        age_(iterate.size(), 0) {}

  Status run(double tol, bool shrinking) {
    const Status status = improve(tol, shrinking);
    wake_all();
    if (KNOB("LOG", 0))
      fprintf(stderr, "smo%d n=%zu outer=%d steps=%ld wakes=%d block=%.0fM add=%.0fM wake=%.0fM\n",
              (int)sizeof(T), iterate_.size(), n_outer, iterate_.n_iter, n_wakes, w_block / 1e6,
              w_add / 1e6, w_wake / 1e6);
    return status;
  }

 private:
  int n_outer = 0, n_wakes = 0;
  double w_block = 0, w_add = 0, w_wake = 0;
  // Rows that were set aside together. Their residuals miss the changes made since.
  struct Sleepers {
    std::vector<Index> rows;
    std::vector<Index> awake;        // the rows that stayed active, and so could change
    std::vector<double> awake_beta;  // their multipliers at the time
  };

  Status improve(double tol, bool shrinking) {
    const double first = iterate_.extremes().violation();
    double last_full = first;
    while (true) {
      Extremes extremes = iterate_.extremes(active_);
      if (!sleepers_.empty() &&
          extremes.violation() <= std::max(tol, last_full * KNOB("WAKE", 0.01))) {
        last_full = extremes.violation();
        wake_all();
        extremes = iterate_.extremes(active_);
      }
      const double violation = extremes.violation();
      if (KNOB("LOG", 0) > 1)
        fprintf(stderr, "  it %d active=%zu viol=%g steps=%ld\n", n_outer, active_.size(),
                violation, iterate_.n_iter);
      if (violation <= tol) return Status::converged;
      if (iterate_.exhausted()) return Status::iteration_limit;
      if (is_stalled(violation)) return Status::stalled;
      team_.report(std::log(first / violation) / std::log(first / tol));
      if (shrinking && iterate_.size() > set_size()) shrink(extremes);

      const bool whole = active_.size() <= set_size();
      working_set_ = whole ? active_ : next_working_set(extremes);
      const double goal = std::max(violation * (whole ? 1e-3 : KNOB("INNER", 0.1)),
                                   tol * (whole ? 0.9 : KNOB("FIN", 0.5)));
      const auto most_steps =
          static_cast<std::int64_t>((whole ? 1000 : KNOB("MOST", 20)) * working_set_.size());
      const auto outcome = subproblem_.solve(working_set_, goal, most_steps);
      ++n_outer;
      w_block += double(working_set_.size()) * working_set_.size();
      if (!whole) w_add += double(outcome.changes.rows.size()) * active_.size();
      whole ? subproblem_.update_residuals(outcome.changes)
            : subtract_changes(matrix_, outcome.changes, active_, iterate_);
      if (outcome.unbounded) return Status::unbounded;
      if (outcome.changes.rows.empty()) return Status::stalled;
    }
  }

  std::size_t set_size() const {
    return iterate_.size() < KNOB("SMALL", 3000) ? KNOB("QS", 256) : KNOB("Q", 1024);
  }

  // The last set's rows that ended inside their range are kept, or they would zigzag against the
  // new ones.
  std::vector<Index> next_working_set(const Extremes& extremes) {
    std::vector<Index> inside;
    for (const Index i : working_set_) {
      if (iterate_.is_inside(i) && (KNOB("KEEPD", 0) || iterate_.problem.diagonal[i] == 0))
        inside.push_back(i);
    }
    const std::size_t most = set_size() * KNOB("KEEP", 0.5);
    if (inside.size() > most) {
      // Those that came in last have had the fewest chances to settle.
      std::stable_sort(inside.begin(), inside.end(),
                       [&](Index a, Index b) { return age_[a] < age_[b]; });
      inside.resize(most);
    }
    std::vector<unsigned> ages = gather(age_, inside);
    auto set = selector_.select(iterate_, active_, extremes, inside, set_size(), 0);
    for (const Index i : set) age_[i] = 0;
    for (std::size_t k = 0; k < inside.size(); ++k) age_[inside[k]] = ages[k] + 1;
    return set;
  }

  // Sets aside the rows that rest at a bound, well clear of violating anything.
  void shrink(const Extremes& extremes) {
    const double margin = KNOB("MARGIN", 0) * extremes.violation();
    const auto rests = [&](Index i) {
      const double residual = iterate_.residual[i];
      return (!iterate_.can_rise(i) | (residual < extremes.bottom - margin)) &
             (!iterate_.can_fall(i) | (residual > extremes.top + margin));
    };
    const auto n_resting =
        static_cast<std::size_t>(std::count_if(active_.begin(), active_.end(), rests));
    // Waiting for a good share keeps the saved multipliers to a few vectors in all.
    if (n_resting < KNOB("SHARE", 0.2) * active_.size()) return;
    Sleepers group;
    for (const Index i : active_) (rests(i) ? group.rows : group.awake).push_back(i);
    group.awake_beta = gather(iterate_.beta, group.awake);
    active_ = group.awake;
    sleepers_.push_back(std::move(group));
  }

  void wake_all() {
    if (sleepers_.empty()) return;
    ++n_wakes;
    for (const Sleepers& group : sleepers_) {
      NonZeros changes;
      for (std::size_t k = 0; k < group.awake.size(); ++k) {
        changes.add(group.awake[k], iterate_.beta[group.awake[k]] - group.awake_beta[k]);
      }
      w_wake += double(changes.rows.size()) * group.rows.size();
      subtract_changes(matrix_, changes, group.rows, iterate_);
    }
    sleepers_.clear();
    active_ = iterate_.all;
  }

  // A long run of working sets that lower neither the violation nor the objective.
  bool is_stalled(double violation) {
    constexpr int kPatience = 50;
    if (violation < least_violation_) {
      least_violation_ = violation;
      n_idle_ = 0;
    }
    if (++n_idle_ % kPatience != 0) return false;
    wake_all();
    double objective = 0;
    for (const Index i : active_) {
      objective -= iterate_.beta[i] * (iterate_.problem.p[i] + iterate_.residual[i]) / 2;
    }
    return !(objective < std::exchange(last_objective_, objective));
  }

  Matrix<T>& matrix_;
  Iterate& iterate_;
  Team& team_;
  Selector selector_;
  Subproblem<T> subproblem_;
  std::vector<Index> active_;
  std::vector<Sleepers> sleepers_;
  std::vector<Index> working_set_;
  std::vector<unsigned> age_;
  double least_violation_ = kInfinity;
  double last_objective_ = kInfinity;
  int n_idle_ = 0;
};

}  // namespace

template <class T>
void subtract_changes(Matrix<T>& matrix, const NonZeros& changes, Indices rows, Iterate& iterate) {
  std::vector<double> products(rows.size(), 0.0);
  matrix.add(changes.rows, changes.values.data(), rows, products.data());
  require(simd::loops<double>().all_finite(products.data(), products.size()), kOverflow);
  for (std::size_t k = 0; k < rows.size(); ++k) iterate.residual[rows[k]] -= products[k];
  for (std::size_t k = 0; k < changes.rows.size(); ++k) {
    const Index i = changes.rows[k];
    const double diagonal = iterate.problem.diagonal[i];
    if (diagonal != 0 && std::binary_search(rows.begin(), rows.end(), i)) {
      iterate.residual[i] -= diagonal * changes.values[k];
    }
  }
}

template <class T>
Status run_smo(Matrix<T>& matrix, Iterate& iterate, double tol, bool shrinking, Team& team) {
  return Smo<T>(matrix, iterate, team).run(tol, shrinking);
}

template void subtract_changes(Matrix<float>&, const NonZeros&, Indices, Iterate&);
template Status run_smo(Matrix<float>&, Iterate&, double, bool, Team&);
template Status run_smo(Matrix<double>&, Iterate&, double, bool, Team&);

}  // namespace pytsvm
