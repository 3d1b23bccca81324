#include "solver/set_chooser.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pytsvm {
namespace {

// Where sets are spread out, about this share of each should move.
constexpr double kShareToMove = 0.55;
// The share of a set that is drawn at random from the linear rows.
constexpr double kDrawnShare = 0.4;
constexpr double kLocalDrawnShare = 0.15;
// The share of the rest of a local set that is neighbours. The others are the worst violators.
constexpr double kNearShare = 0.9;
// A regression's sets are local while more than this share of the active rows are free.
constexpr double kFreeShare = 0.3;

std::size_t share_of(std::size_t count, double share) {
  return static_cast<std::size_t>(share * static_cast<double>(count));
}

}  // namespace

template <class T>
SetChooser<T>::SetChooser(SymmetricMatrix<T>& matrix, const Iterate& iterate)
    : matrix_(matrix), iterate_(iterate), selector_(iterate.size()), age_(iterate.size(), 0) {
  for (const Index i : iterate.all) {
    if (is_linear_row(iterate.problem, i)) linear_.push_back(i);
  }
}

// A set's own block costs its size squared, which pays only beside long updates.
template <class T>
std::size_t SetChooser<T>::set_size(std::size_t n_active) const {
  if (iterate_.size() < kRowsForLocalSets) return 256;
  if (is_local_ && is_churning() && n_active < 16000) return 384;
  if (is_local_) return n_active < 64000 ? 512 : 1024;
  if (is_stiff()) return 1024;
  if (spreads_) return n_active < 64000 ? 512 : 1024;
  if (linear_.empty() && n_changed_ > iterate_.size()) return 1024;
  return n_active < (linear_.empty() ? 16000 : 32000) ? 512 : 1024;
}

template <class T>
const std::vector<Index>& SetChooser<T>::next(const std::vector<Index>& active,
                                              const Extremes& extremes) {
  if (active.size() <= set_size(active.size())) return set_ = active;
  is_local_ = should_be_local(active);
  const std::size_t size = set_size(active.size());
  const auto kept = unsettled_rows(is_local_ ? 0 : size / (linear_.empty() ? 2 : 4));
  const std::vector<unsigned> ages = gather(age_, kept);
  // The worst violators tend to be near copies of each other. A random part spans the kernel's
  // main directions, along which the linear rows would otherwise converge slowly.
  const std::size_t n_drawn =
      std::min(linear_.size(), share_of(size, is_local_ ? kLocalDrawnShare : kDrawnShare));
  shuffler_.draw(linear_, n_drawn);
  std::vector<Index> set = kept;
  set.insert(set.end(), linear_.begin(), linear_.begin() + static_cast<std::ptrdiff_t>(n_drawn));
  set_ = is_local_ ? fill_near(active, extremes, std::move(set), size)
                   : fill_spread(active, extremes, std::move(set), size);
  for (const Index i : set_) age_[i] = 0;
  for (std::size_t k = 0; k < kept.size(); ++k) age_[kept[k]] = ages[k] + 1;
  return set_;
}

// In regression the worst rows lie together, and a few of them settle the rest. While little of
// a set moves, the next is chosen from a smaller random sample, which spreads it out.
template <class T>
void SetChooser<T>::record(std::size_t n_changed, std::size_t n_active) {
  n_changed_ += n_changed;
  if (!spreads_) return;
  const double moved = static_cast<double>(n_changed) / static_cast<double>(set_.size());
  const double least = 2 * static_cast<double>(set_size(n_active)) / static_cast<double>(n_active);
  sample_share_ =
      std::min(1.0, std::max(least, sample_share_ * std::clamp(moved / kShareToMove, 0.25, 2.0)));
}

template <class T>
bool SetChooser<T>::should_be_local(Indices active) const {
  if (!matrix_.measures_nearness() || iterate_.size() < kRowsForLocalSets) return false;
  if (!spreads_) return true;
  const auto n_inside =
      std::count_if(active.begin(), active.end(), [&](Index i) { return iterate_.is_inside(i); });
  return static_cast<std::size_t>(n_inside) > share_of(active.size(), kFreeShare);
}

// Rows of the last set that ended inside their range, and would zigzag against the new ones if they
// were left out.
template <class T>
std::vector<Index> SetChooser<T>::unsettled_rows(std::size_t most) const {
  std::vector<Index> inside;
  for (const Index i : set_) {
    if (iterate_.is_inside(i) && iterate_.problem.diagonal[i] == 0) inside.push_back(i);
  }
  if (inside.size() > most) {
    // Those that came in last have had the fewest chances to settle.
    std::stable_sort(inside.begin(), inside.end(),
                     [&](Index a, Index b) { return age_[a] < age_[b]; });
    inside.resize(most);
  }
  return inside;
}

// Fills most of a set with the rows nearest to the worst violator, among those that are free or on
// the wrong side of the bias. Neighbours undo each other's moves unless they are in one set.
template <class T>
std::vector<Index> SetChooser<T>::fill_near(Indices active, const Extremes& extremes,
                                            std::vector<Index> set, std::size_t size) {
  const double middle = extremes.middle();
  movable_.resize(iterate_.size() + 1);
  std::size_t n_movable = 0;
  Index centre = active[0];
  double worst = -kInfinity;
  for (const Index i : active) {
    const double above = iterate_.levelled(i, extremes) - middle;
    const bool can_move =
        (iterate_.can_rise(i) & (above >= 0)) | (iterate_.can_fall(i) & (above <= 0));
    movable_[n_movable] = i;
    n_movable += can_move;
    const double violation = can_move * std::abs(above);
    if (violation > worst) worst = violation, centre = i;
  }
  const Indices movable = Indices(movable_).part(0, n_movable);
  if (n_movable <= size) return fill_up(active, extremes, std::move(set), size);
  const std::size_t count = share_of(size - set.size(), kNearShare);
  set = selector_.add_highest(movable, matrix_.nearness(centre, movable), count, std::move(set));
  return fill_up(movable, extremes, std::move(set), size);
}

// Fills a set with the worst violators, most of them from a random sample if record() asks for it.
template <class T>
std::vector<Index> SetChooser<T>::fill_spread(Indices active, const Extremes& extremes,
                                              std::vector<Index> set, std::size_t size) {
  if (sample_share_ < 1) {
    set = fill_up(active, extremes, set, std::min(size, set.size() + size / 16));
    std::vector<Index> sample(active.begin(), active.end());
    const std::size_t n_sampled = share_of(sample.size(), sample_share_);
    shuffler_.draw(sample, n_sampled);
    set = fill_up(Indices(sample).part(0, n_sampled), extremes, std::move(set), size);
  }
  return fill_up(active, extremes, std::move(set), size);
}

// Adds the worst `candidates` to a set, until it has `size` rows.
template <class T>
std::vector<Index> SetChooser<T>::fill_up(Indices candidates, const Extremes& extremes,
                                          std::vector<Index> set, std::size_t size) {
  if (set.size() >= size) return set;
  if (!iterate_.problem.absolute_sum) {
    return selector_.select(iterate_, candidates, extremes, std::move(set), size, 0);
  }
  // A step stays within one side, so each side needs rows from both of its ends.
  std::size_t reach = (set.size() + size) / 2;
  for (const auto& side : iterate_.by_side(candidates)) {
    set = selector_.select(iterate_, side, iterate_.extremes(side), std::move(set), reach, 0);
    reach = size;
  }
  return set;
}

template class SetChooser<float>;
template class SetChooser<double>;

}  // namespace pytsvm
