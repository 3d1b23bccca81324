#include "solver/active_set.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

namespace pytsvm {
namespace {

// A curvature below this share of the entries that it comes from may be rounding error.
constexpr double kFlat = 64 * std::numeric_limits<double>::epsilon();

// Each side has an anchor, a free variable that takes up the side's sum. With H the matrix of the
// other variables once the anchors are substituted, `factor_` is the Cholesky factor of H on the
// basis.
class ActiveSet {
 public:
  ActiveSet(const simd::Block<double>& block, const std::vector<int>& sides)
      : block_(block), sides_(sides), is_used_(sides.size(), false) {
    std::vector<std::size_t> free;
    for (std::size_t i = 0; i < sides.size(); ++i) {
      if (block.lower[i] < block.beta[i] && block.beta[i] < block.upper[i]) free.push_back(i);
    }
    for (const int side : {0, 1}) choose_anchor(side, free);
  }

  // The variable outside the basis that most violates its condition, if by more than `tol`.
  std::optional<std::size_t> worst_violator(double tol) const {
    std::optional<std::size_t> worst;
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      if (is_used_[i] || !anchors_[sides_[i]]) continue;
      const double slope = gap(i);
      if (std::abs(slope) > tol && room(i, slope) > 0) {
        tol = std::abs(slope);
        worst = i;
      }
    }
    return worst;
  }

  // Moves `entering` to its best place, where it joins the basis, or until some variable meets a
  // bound. Returns false if nothing would stop it.
  bool step(std::size_t entering) {
    auto [line, curvature] = project(entering);
    const double slope = gap(entering);
    const auto direction = direction_of(entering, std::copysign(1.0, slope), line);
    double length = std::abs(slope) / std::max(curvature, least_curvature(entering));
    std::optional<std::size_t> blocked;
    for (const auto& [i, rate] : direction) {
      if (rate == 0 || room(i, rate) >= length * std::abs(rate)) continue;
      length = room(i, rate) / std::abs(rate);
      blocked = i;
    }
    if (!std::isfinite(length)) return false;
    for (const auto& [i, rate] : direction) {
      const double bound = rate > 0 ? block_.upper[i] : block_.lower[i];
      move(i, blocked == i ? bound : block_.beta[i] + length * rate);
    }
    if (!blocked) {
      join(entering, std::move(line), curvature);
    } else if (*blocked != entering) {
      leave(*blocked, entering);
    }
    return true;
  }

  double n_products() const { return n_products_; }

 private:
  using Direction = std::vector<std::pair<std::size_t, double>>;

  double entry(std::size_t i, std::size_t j) const { return block_.lines[i][j]; }
  std::size_t anchor(std::size_t i) const { return *anchors_[sides_[i]]; }
  double gap(std::size_t i) const { return block_.residual[i] - block_.residual[anchor(i)]; }

  double room(std::size_t i, double rate) const {
    return rate > 0 ? block_.upper[i] - block_.beta[i] : block_.beta[i] - block_.lower[i];
  }

  double least_curvature(std::size_t i) const {
    return kFlat * (std::abs(entry(i, i)) + std::abs(entry(anchor(i), anchor(i))));
  }

  double reduced_entry(std::size_t i, std::size_t j) const {
    return (entry(i, j) - entry(i, anchor(j))) -
           (entry(anchor(i), j) - entry(anchor(i), anchor(j)));
  }

  // The line that `i` would add to the factor, and the curvature that the basis leaves it.
  std::pair<std::vector<double>, double> project(std::size_t i) {
    std::vector<double> line(basis_.size());
    double curvature = reduced_entry(i, i);
    for (std::size_t k = 0; k < basis_.size(); ++k) {
      const double* row = factor_[k].data();
      const double known = std::inner_product(row, row + k, line.data(), 0.0);
      line[k] = (reduced_entry(i, basis_[k]) - known) / row[k];
      curvature -= line[k] * line[k];
    }
    n_products_ += static_cast<double>(basis_.size() * basis_.size());
    return {std::move(line), curvature};
  }

  // How each variable moves as `entering` moves by `sign`.
  Direction direction_of(std::size_t entering, double sign, std::vector<double> line) const {
    Direction direction{{entering, sign}};
    for (std::size_t k = basis_.size(); k-- > 0;) {
      const double share = line[k] / factor_[k][k];
      for (std::size_t l = 0; l < k; ++l) line[l] -= share * factor_[k][l];
      direction.emplace_back(basis_[k], -sign * share);
    }
    std::array<double, 2> sums{};
    for (const auto& [i, rate] : direction) sums[sides_[i]] += rate;
    for (const int side : {0, 1}) {
      if (anchors_[side]) direction.emplace_back(*anchors_[side], -sums[side]);
    }
    return direction;
  }

  void move(std::size_t i, double to) {
    to = std::clamp(to, block_.lower[i], block_.upper[i]);
    const double change = to - std::exchange(block_.beta[i], to);
    for (std::size_t j = 0; j < sides_.size(); ++j) block_.residual[j] -= change * entry(i, j);
    n_products_ += static_cast<double>(sides_.size());
  }

  void join(std::size_t i, std::vector<double> line, double curvature) {
    is_used_[i] = curvature > least_curvature(i);
    if (!is_used_[i]) return;
    line.push_back(std::sqrt(curvature));
    factor_.push_back(std::move(line));
    basis_.push_back(i);
  }

  // Takes a variable that has met a bound out of the basis, and factors the later ones again. An
  // anchor hands its part to the basis, or if its side has none there, to `entering`.
  void leave(std::size_t blocked, std::size_t entering) {
    const int side = sides_[blocked];
    const std::vector<std::size_t> members = basis_;
    std::size_t n_kept = 0;
    is_used_[blocked] = false;
    if (blocked == anchors_[side]) {
      choose_anchor(side, members);
      if (!anchors_[side]) choose_anchor(side, {entering});
    } else {
      while (members[n_kept] != blocked) ++n_kept;
    }
    basis_.resize(n_kept);
    factor_.resize(n_kept);
    for (std::size_t k = n_kept; k < members.size(); ++k) {
      if (members[k] == blocked || members[k] == anchors_[side]) continue;
      auto [line, curvature] = project(members[k]);
      join(members[k], std::move(line), curvature);
    }
  }

  // The shortest row loses the least to rounding when it is subtracted from the others.
  void choose_anchor(int side, const std::vector<std::size_t>& candidates) {
    std::optional<std::size_t> best;
    for (const std::size_t i : candidates) {
      if (sides_[i] == side && (!best || entry(i, i) < entry(*best, *best))) best = i;
    }
    anchors_[side] = best;
    if (best) is_used_[*best] = true;
  }

  const simd::Block<double>& block_;
  const std::vector<int>& sides_;
  std::vector<bool> is_used_;  // as an anchor or in the basis
  std::array<std::optional<std::size_t>, 2> anchors_;
  std::vector<std::size_t> basis_;
  std::vector<std::vector<double>> factor_;  // the lines of a lower triangle
  double n_products_ = 0;
};

}  // namespace

std::int64_t run_active_set(const simd::Block<double>& block, const std::vector<int>& sides,
                            double tol, std::int64_t most_steps, double most_products, Team& team) {
  ActiveSet set(block, sides);
  std::int64_t count = 0;
  while (count < most_steps && set.n_products() < most_products) {
    team.check();
    // Two variables can violate in opposite directions.
    const auto entering = set.worst_violator(tol / 2);
    if (!entering || !set.step(*entering)) break;
    ++count;
  }
  return count;
}

}  // namespace pytsvm
