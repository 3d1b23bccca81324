#include "solver/smo.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solver/active_rows.hpp"
#include "solver/momentum.hpp"
#include "solver/set_chooser.hpp"
#include "solver/subproblem.hpp"

namespace pytsvm {
namespace {

// A working set is solved until its violation is this share of the whole problem's. Linear rows
// all move at every step, so precision in one set is undone sooner.
constexpr double kInnerRatio = 0.1;
constexpr double kLocalInnerRatio = 0.2;
constexpr double kLinearInnerRatio = 0.3;
// A set that needs more steps than this for each of its rows is better replaced.
constexpr std::size_t kStepsPerRow = 20;
// Rows that were set aside come back once the violation has fallen to this share.
constexpr double kWakeRatio = 0.05;
// A sample of the rows is solved first, roughly. It shows which of the others are far from the
// margin, and those then never enter a working set.
constexpr std::size_t kFirstStageRows = 1500;
constexpr double kStageRatio = 0.5;

template <class T>
class Smo {
 public:
  Smo(SymmetricMatrix<T>& matrix, Iterate& iterate, Team& team)
      : matrix_(matrix),
        iterate_(iterate),
        team_(team),
        active_(matrix, iterate),
        chooser_(matrix, iterate),
        subproblem_(matrix, iterate, team) {}

  Status run(double tol, bool shrinking) {
    const bool is_cold = chooser_.linear_rows().empty() && iterate_.support().rows.empty();
    if (shrinking && is_cold && matrix_.measures_nearness() && iterate_.problem.rows.empty()) {
      active_.hold_back(kFirstStageRows);
    }
    matrix_.keep(chooser_.linear_rows());
    const Status status = improve(tol, shrinking);
    while (active_.holds_back()) active_.next_stage();
    active_.wake();
    return status;
  }

 private:
  Status improve(double tol, bool shrinking) {
    const std::vector<Index>& rows = active_.rows();
    const double first = iterate_.extremes().violation();
    double last_full = first;
    while (true) {
      Extremes extremes = iterate_.extremes(rows);
      while (active_.holds_back() && extremes.violation() <= std::max(tol, first * kStageRatio)) {
        active_.next_stage();
        const double reach = first * kStageRatio / 2;
        active_.shrink({extremes.middle() + reach, extremes.middle() - reach});
        extremes = iterate_.extremes(rows);
      }
      if (active_.has_sleepers() && extremes.violation() <= std::max(tol, last_full * kWakeRatio)) {
        last_full = extremes.violation();
        wake();
        extremes = iterate_.extremes(rows);
      }
      const double violation = extremes.violation();
      if (violation <= tol && active_.holds_back()) continue;
      if (violation <= tol) return Status::converged;
      if (iterate_.exhausted()) return Status::iteration_limit;
      if (is_stalled(violation)) return Status::stalled;
      team_.report(std::log(first / violation) / std::log(first / tol));
      const bool is_large = iterate_.size() > chooser_.set_size(rows.size());
      if (shrinking && is_large && active_.shrink(extremes)) momentum_.restart();

      const bool whole = rows.size() <= chooser_.set_size(rows.size());
      const std::vector<Index>& set = chooser_.next(rows, extremes);
      // A set of all active rows is finished at once. Others end below `tol`, so that the next
      // set's changes do not undo them.
      const double goal = whole ? std::max(violation * 1e-3, tol * 0.9)
                                : std::max(violation * inner_ratio(), tol / 2);
      const auto most_steps = static_cast<std::int64_t>((whole ? 1000 : kStepsPerRow) * set.size());
      const auto outcome = subproblem_.solve(set, goal, most_steps);
      whole ? subproblem_.update_residuals(outcome.changes)
            : subtract_changes(matrix_, outcome.changes, rows, iterate_);
      if (outcome.unbounded)
        return iterate_.can_be_unbounded() ? Status::unbounded : Status::stalled;
      if (outcome.changes.rows.empty()) return Status::stalled;
      chooser_.record(outcome.changes.rows.size(), rows.size());
      if (!whole && chooser_.is_stiff() && chooser_.n_changed() >= next_push_) push_on();
    }
  }

  double inner_ratio() {
    if (chooser_.is_local() && !chooser_.is_stiff() && !chooser_.is_churning())
      return kLocalInnerRatio;
    return chooser_.linear_rows().empty() ? kInnerRatio : kLinearInnerRatio;
  }

  void wake() {
    if (active_.has_sleepers()) momentum_.restart();
    active_.wake();
  }

  // Repeats a share of the move since the last push. The residuals are linear in β, so this costs
  // no kernel values but those of the rows that it takes past a bound.
  void push_on() {
    const std::vector<Index>& rows = active_.rows();
    std::vector<Index>& linear = chooser_.linear_rows();
    next_push_ = chooser_.n_changed() + linear.size();
    auto& beta = iterate_.beta;
    auto& residual = iterate_.residual;
    last_beta_.resize(iterate_.size());
    last_residual_.resize(iterate_.size());
    const double middle = iterate_.extremes(rows).middle();
    double fall = 0;
    for (const Index i : rows) {
      fall += (beta[i] - last_beta_[i]) * ((residual[i] + last_residual_[i]) / 2 - middle);
    }
    if (momentum_.has_pushed() && fall < 0) momentum_.back_off();
    momentum_.advance();
    NonZeros changes;
    double excess = 0;
    for (const Index i : rows) {
      momentum_.push(beta[i], last_beta_[i]);
      momentum_.push(residual[i], last_residual_[i]);
      const double feasible =
          std::clamp(beta[i], iterate_.problem.lower[i], iterate_.problem.upper[i]);
      changes.add(i, feasible - beta[i]);
      excess += feasible - beta[i];
      beta[i] = feasible;
    }
    if (iterate_.problem.has_bias) {
      // As many linear rows take up what that added to the sum.
      const std::size_t count = std::min(changes.rows.size(), linear.size());
      shuffler_.draw(linear, count);
      for (std::size_t k = 0; k < count; ++k) {
        changes.add(linear[k], -excess / static_cast<double>(count));
        beta[linear[k]] -= excess / static_cast<double>(count);
      }
    }
    subtract_changes(matrix_, changes, rows, iterate_);
  }

  // A long run of working sets that lower neither the violation nor the objective.
  bool is_stalled(double violation) {
    constexpr int kPatience = 50;
    if (violation < least_violation_) {
      least_violation_ = violation;
      n_idle_ = 0;
    }
    if (++n_idle_ % kPatience != 0) return false;
    wake();
    double objective = 0;
    for (const Index i : active_.rows()) {
      objective -= iterate_.beta[i] * (iterate_.problem.p[i] + iterate_.residual[i]) / 2;
    }
    return !(objective < std::exchange(last_objective_, objective));
  }

  SymmetricMatrix<T>& matrix_;
  Iterate& iterate_;
  Team& team_;
  ActiveRows<T> active_;
  SetChooser<T> chooser_;
  Subproblem<T> subproblem_;
  Shuffler shuffler_;
  Momentum momentum_{0.85};  // more overshoots on all but the stiffest problems
  std::size_t next_push_ = 0;
  std::vector<double> last_beta_, last_residual_;  // the point before the last push
  double least_violation_ = kInfinity;
  double last_objective_ = kInfinity;
  int n_idle_ = 0;
};

}  // namespace

template <class T>
Status run_smo(SymmetricMatrix<T>& matrix, Iterate& iterate, double tol, bool shrinking,
               Team& team) {
  return Smo<T>(matrix, iterate, team).run(tol, shrinking);
}

template Status run_smo(SymmetricMatrix<float>&, Iterate&, double, bool, Team&);
template Status run_smo(SymmetricMatrix<double>&, Iterate&, double, bool, Team&);

}  // namespace pytsvm
