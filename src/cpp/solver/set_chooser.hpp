#pragma once

#include <vector>

#include "kernel/symmetric_matrix.hpp"
#include "solver/shuffler.hpp"
#include "solver/working_set.hpp"

namespace pytsvm {

// With fewer rows than this, working sets are small and are never made of neighbours.
inline constexpr std::size_t kRowsForLocalSets = 3000;

// Decides which rows SMO works on next.
template <class T>
class SetChooser {
 public:
  SetChooser(SymmetricMatrix<T>& matrix, const Iterate& iterate);

  // The rows that have no bound to rest at, and so are always active.
  std::vector<Index>& linear_rows() { return linear_; }
  // Whether many linear rows have each moved often already, so that they converge slowly.
  bool is_stiff() const {
    return linear_.size() > 1024 && n_changed_ > (is_local_ ? 4 : 8) * linear_.size();
  }
  // Whether bounded rows have each moved several times already, as they do at a large C.
  bool is_churning() const { return linear_.empty() && n_changed_ > 2 * iterate_.size(); }
  std::size_t n_changed() const { return n_changed_; }
  // Whether the last set was made of neighbours.
  bool is_local() const { return is_local_; }

  std::size_t set_size(std::size_t n_active) const;

  // The next working set, in increasing order. It is all of `active` if they are few enough.
  const std::vector<Index>& next(const std::vector<Index>& active, const Extremes& extremes);
  // Takes note of how many rows of the last set moved.
  void record(std::size_t n_changed, std::size_t n_active);

 private:
  bool should_be_local(Indices active) const;
  std::vector<Index> unsettled_rows(std::size_t most) const;
  std::vector<Index> fill_near(Indices active, const Extremes& extremes, std::vector<Index> set,
                               std::size_t size);
  std::vector<Index> fill_spread(Indices active, const Extremes& extremes, std::vector<Index> set,
                                 std::size_t size);
  std::vector<Index> fill_up(Indices candidates, const Extremes& extremes, std::vector<Index> set,
                             std::size_t size);

  SymmetricMatrix<T>& matrix_;
  const Iterate& iterate_;
  Selector selector_;
  Shuffler shuffler_;
  std::vector<Index> set_;
  std::vector<unsigned> age_;  // the sets that each row has been kept for
  std::vector<Index> linear_;
  std::vector<Index> movable_;  // room for fill_near()
  const bool spreads_ = !iterate_.problem.rows.empty();
  bool is_local_ = false;
  double sample_share_ = 1;  // of the active rows, from which most of a set is chosen
  std::size_t n_changed_ = 0;
};

}  // namespace pytsvm
