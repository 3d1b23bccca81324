#include "solver/coordinate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/require.hpp"
#include "solver/momentum.hpp"
#include "solver/visit_order.hpp"

namespace pytsvm {
namespace {

// The work after which SMO takes over, in passes over all rows.
constexpr double kMostPasses = 2000;
constexpr std::size_t kStepsBetweenChecks = 1024;
// Rows come in random order, so each is fetched from memory this many steps early.
constexpr std::size_t kRowsAhead = 3;
// The weight of (Σβ)², beside a mean squared row. More would shorten every step.
constexpr double kPenalty = 0.03;
// Rows that were set aside come back once the violation has fallen to this share.
constexpr double kWakeRatio = 0.05;
// These three are multiples of a pass's typical residual. A row at a bound is set aside beyond the
// first. A row that violates by more than the second gets further steps, until it is below the
// third.
constexpr double kRestBeyond = 3;
constexpr double kRevisitAbove = 1.5;
constexpr double kRevisitUntil = 0.75;
// What a sweep costs beside its steps.
constexpr std::size_t kStepsPerSweep = 4;
// The weight of the last pass in the estimate of how fast the residuals fall.
constexpr double kSmoothing = 0.3;

// What a step needs of one variable, side by side in memory.
struct Variable {
  double p, diagonal, lower, upper;
  double inverse_curvature;
  const double* values;
  const Index* columns;  // null for a dense row
  Index length;
  Index side;
};

// As std::erase_if for the opposite test, but with no branch, which would be unpredictable.
template <class Test>
void keep_if(std::vector<Index>& rows, Test holds) {
  std::size_t n_kept = 0;
  for (const Index i : rows) {
    rows[n_kept] = i;
    n_kept += holds(i);
  }
  rows.resize(n_kept);
}

// The bias moves by the penalty times the sum's excess, which under a small C is small too. So one
// multiplier's whole range is made to move it by more than `tol`.
double choose_penalty(const QP& problem, double mean_squared_norm, double tol) {
  double widest = 0;
  for (std::size_t i = 0; i < problem.p.size(); ++i)
    widest = std::max(widest, problem.upper[i] - problem.lower[i]);
  if (mean_squared_norm == 0 || widest == 0) return 1;
  return std::max(kPenalty * mean_squared_norm, 2 * tol / widest);
}

class Descent {
 public:
  Descent(const Rows& rows, const std::vector<Index>& subset, Iterate& iterate, double tol,
          Team& team)
      : iterate_(iterate),
        problem_(iterate.problem),
        team_(team),
        w_(rows.n_columns, 0.0),
        met_(iterate.size()) {
    for (std::size_t side = 0; side < n_sides(problem_); ++side) {
      sides_[side].excess = -side_sum(problem_, side);
    }
    std::vector<double> norms(iterate.size(), 0.0);
    // By the values, not by the storage, so that dense and sparse input give the same model.
    std::vector<Index> n_non_zeros(iterate.size(), 0);
    for (const Index i : iterate.all) {
      rows.for_each(subset[i], [&](std::size_t, double x) {
        norms[i] += x * x;
        n_non_zeros[i] += x != 0;
      });
    }
    const auto n = static_cast<double>(iterate.size());
    const double total = std::accumulate(norms.begin(), norms.end(), 0.0);
    require(std::isfinite(total), kOverflow);
    non_zeros_ = std::accumulate(n_non_zeros.begin(), n_non_zeros.end(), 0.0) / n;
    if (problem_.has_bias) penalty_ = choose_penalty(problem_, total / n, tol);
    variables_.reserve(iterate.size());
    for (const Index i : iterate.all) {
      variables_.push_back(variable(i, rows.slice(subset[i], subset[i] + 1), norms[i]));
      if (iterate.beta[i] != 0) add_row(i, iterate.beta[i]);
    }
    order_ = VisitOrder(std::move(n_non_zeros));
    active_ = all_by_length_ = order_.all_by_length();
  }

  bool run(double tol) {
    double goal = tol * 0.8;
    double last_full = kInfinity;
    double work = 0;
    while (work < kMostPasses * static_cast<double>(iterate_.size()) && !iterate_.exhausted()) {
      work += static_cast<double>(active_.size() + 1);
      ++iterate_.n_iter;
      const bool whole = active_.size() == iterate_.size();
      push_on();
      const double violation = pass();
      if (whole) last_full = violation;
      // If no active row can move, only one that was set aside can mend the sum.
      const bool is_stuck = last_squares_ == 0;
      if (!is_stuck && violation > std::max(goal, kWakeRatio * last_full)) continue;
      if (violation <= goal) {
        if (check(tol)) return true;
        if (whole) goal *= 0.7;
      }
      active_ = all_by_length_;
      last_squares_ = 0;
    }
    iterate_.restore_sum();
    return false;
  }

 private:
  // One equality of the augmented Lagrangian.
  struct Side {
    double excess = 0;  // of Σβ over its target
    double bias = 0;
    double last_excess = 0;  // before the last push
  };

  // What a variable's last step found.
  struct Met {
    double residual;
    bool could_move;  // in the direction of the residual

    double violation() const { return could_move ? residual : 0; }
  };

  Variable variable(Index i, const Rows& row, double squared_norm) const {
    const auto first = row.is_sparse() ? row.offsets[0] : 0;
    return {problem_.p[i],
            problem_.diagonal[i],
            problem_.lower[i],
            problem_.upper[i],
            1 / std::max(problem_.diagonal[i] + squared_norm + penalty_, 1e-100),
            row.values + first,
            row.is_sparse() ? row.columns + first : nullptr,
            static_cast<Index>(row.n_stored()),
            static_cast<Index>(side_of(problem_, i))};
  }

  double dot_row(Index i) const {
    const Variable& row = variables_[i];
    const double* w = w_.data();
    if (row.columns == nullptr) return std::inner_product(w, w + row.length, row.values, 0.0);
    // Four sums, since each addition would otherwise wait for the last.
    double sums[4] = {};
    Index at = 0;
    for (; at < row.length - 3; at += 4) {
      for (int k = 0; k < 4; ++k) sums[k] += w[row.columns[at + k]] * row.values[at + k];
    }
    for (; at < row.length; ++at) sums[0] += w[row.columns[at]] * row.values[at];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  void add_row(Index i, double change) {
    const Variable& row = variables_[i];
    double* w = w_.data();
    if (row.columns == nullptr) {
      for (Index at = 0; at < row.length; ++at) w[at] += change * row.values[at];
    } else {
      for (Index at = 0; at < row.length; ++at) w[row.columns[at]] += change * row.values[at];
    }
    sides_[row.side].excess += change;
  }

#ifdef __GNUC__
  // Fetches the start of one variable's row, and a later variable, which says where its row is.
  // Unless it is inlined at once, GCC finds that it has no effect and drops the call.
  [[gnu::always_inline]] void prefetch(Index soon, Index later) const {
    __builtin_prefetch(&variables_[later]);
    const Variable& row = variables_[soon];
    if (row.columns == nullptr) return;
    for (const Index at : {0, 8, 16}) __builtin_prefetch(row.values + std::min(at, row.length));
    for (const Index at : {0, 16}) __builtin_prefetch(row.columns + std::min(at, row.length));
  }
#else
  void prefetch(Index, Index) const {}
#endif

  // The augmented Lagrangian's change since the last push.
  double rise_since_push() const {
    double rise = 0;
    for (const Side& side : sides_) {
      rise += (side.excess - side.last_excess) *
              (side.bias + penalty_ * (side.excess + side.last_excess) / 2);
    }
    for (std::size_t f = 0; f < w_.size(); ++f) {
      rise += (w_[f] - last_w_[f]) * (w_[f] + last_w_[f]) / 2;
    }
    for (const Index i : iterate_.all) {
      const double mean = (iterate_.beta[i] + last_beta_[i]) / 2;
      rise += (iterate_.beta[i] - last_beta_[i]) * (problem_.diagonal[i] * mean - problem_.p[i]);
    }
    return rise;
  }

  void push_on() {
    const double pass_cost = static_cast<double>(active_.size()) * non_zeros_;
    if (pass_cost < static_cast<double>(iterate_.size() + w_.size())) return momentum_.restart();
    if (momentum_.has_pushed() && rise_since_push() > 0) momentum_.back_off();
    // Nesterov's best share for residuals that fall by this factor in each pass.
    const double fall = std::exp(std::min(log_fall_, 0.0));
    momentum_.advance(fall / (2 - fall));
    last_w_.resize(w_.size());
    last_beta_.resize(iterate_.size());
    for (std::size_t f = 0; f < w_.size(); ++f) momentum_.push(w_[f], last_w_[f]);
    for (Side& side : sides_) momentum_.push(side.excess, side.last_excess);
    for (const Index i : iterate_.all) {
      double& beta = iterate_.beta[i];
      momentum_.push(beta, last_beta_[i]);
      const double feasible = std::clamp(beta, problem_.lower[i], problem_.upper[i]);
      if (feasible != beta) add_row(i, feasible - beta);
      beta = feasible;
    }
  }

  // One step on each of `rows`, which are sorted by length.
  void sweep(std::vector<Index>& rows) {
    const std::vector<Index>& order = order_.draw(rows);
    for (std::size_t k = 0; k < order.size(); ++k) {
      if (k % kStepsBetweenChecks == 0) team_.check();
      if (k + 3 * kRowsAhead < order.size())
        prefetch(order[k + kRowsAhead], order[k + 3 * kRowsAhead]);
      const Index i = order[k];
      const Variable& own = variables_[i];
      const Side& side = sides_[own.side];
      const double beta = iterate_.beta[i];
      const double residual =
          own.p - own.diagonal * beta - dot_row(i) - (side.bias + penalty_ * side.excess);
      const bool can_move =
          ((residual > 0) & (beta < own.upper)) | ((residual <= 0) & (beta > own.lower));
      met_[i] = {residual, can_move};
      if (!can_move) continue;
      const double moved =
          std::min(own.upper, std::max(own.lower, beta + residual * own.inverse_curvature));
      add_row(i, moved - beta);
      iterate_.beta[i] = moved;
    }
  }

  // On text a few rows, such as near copies of each other, violate far more than the rest, and
  // would set the number of passes. They get further sweeps, for at most the work of one pass.
  void revisit_worst(double typical) {
    worst_ = active_;
    double limit = kRevisitAbove * typical;
    for (std::size_t work = 0;; limit = kRevisitUntil * typical) {
      keep_if(worst_, [&](Index i) { return std::abs(met_[i].violation()) > limit; });
      work += worst_.size() + kStepsPerSweep;
      if (worst_.empty() || work > active_.size()) return;
      sweep(worst_);
    }
  }

  // At least one step on each active row. Returns the violation that the first steps met.
  double pass() {
    sweep(active_);
    double top = 0;
    double bottom = 0;
    double squares = 0;
    double n_moved = 0;
    for (const Index i : active_) {
      const double own = met_[i].violation();
      top = std::max(top, own);
      bottom = std::min(bottom, own);
      squares += own * own;
      n_moved += met_[i].could_move;
    }
    if (squares > 0 && last_squares_ > 0)
      log_fall_ += kSmoothing * (std::log(squares / last_squares_) / 2 - log_fall_);
    last_squares_ = squares;
    keep_if(active_, [&](Index i) {
      return met_[i].could_move | (std::abs(met_[i].residual) <= rest_margin_);
    });
    const double typical = std::sqrt(squares / std::max(n_moved, 1.0));
    rest_margin_ = std::min((top - bottom) / 2, kRestBeyond * typical);
    revisit_worst(typical);
    double violation = top - bottom;
    for (Side& side : sides_) {
      side.bias += penalty_ * side.excess;
      violation = std::max(violation, std::abs(penalty_ * side.excess));
    }
    return violation;
  }

  // Makes the sums exact, and measures every row.
  bool check(double tol) {
    const std::vector<double> before = iterate_.beta;
    iterate_.restore_sum();
    for (const Index i : iterate_.all) {
      if (iterate_.beta[i] != before[i]) add_row(i, iterate_.beta[i] - before[i]);
    }
    std::vector<double> products(iterate_.size());
    for (const Index i : iterate_.all) products[i] = dot_row(i);
    iterate_.set_residual(iterate_.all, products);
    return iterate_.extremes().violation() <= tol;
  }

  Iterate& iterate_;
  const QP& problem_;
  Team& team_;
  std::vector<double> w_;
  std::vector<Variable> variables_;
  std::vector<Met> met_;
  std::vector<Index> all_by_length_, active_, worst_;
  double non_zeros_ = 0;  // in a mean row
  Side sides_[2];
  double penalty_ = 0;
  // A row at a bound whose residual is further than this on the safe side is set aside.
  double rest_margin_ = kInfinity;
  VisitOrder order_;
  Momentum momentum_{0.95};
  double last_squares_ = 0;  // of the last pass's violations, or 0 if it had other rows
  double log_fall_ = -0.5;   // of the typical violation, from one pass to the next
  // The point before the last push.
  std::vector<double> last_beta_, last_w_;
};

}  // namespace

bool run_coordinate_descent(const Rows& rows, const std::vector<Index>& subset, Iterate& iterate,
                            double tol, Team& team) {
  return Descent(rows, subset, iterate, tol, team).run(tol);
}

}  // namespace pytsvm
