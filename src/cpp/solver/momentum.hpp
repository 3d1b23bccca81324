#pragma once

#include <algorithm>

namespace pytsvm {

// The share of its last move that a descent repeats, growing as in Nesterov's method.
class Momentum {
 public:
  explicit Momentum(double most_share) : most_share_(most_share) {}

  // Whether the last push moved anything, and so may have done harm.
  bool has_pushed() const { return n_pushes_ > 1; }
  // The next share is zero.
  void restart() { n_pushes_ = 0; }
  // Each push that did harm lowers the largest share, so that at worst plain descent remains.
  void back_off() {
    restart();
    most_share_ *= 0.9;
  }

  // The next share is at most `limit`.
  void advance(double limit = 1) {
    share_ = std::min({limit, most_share_, n_pushes_ / (n_pushes_ + 3)});
    ++n_pushes_;
  }

  void push(double& now, double& last) const {
    const double move = now - last;
    last = now;
    now += share_ * move;
  }

 private:
  double n_pushes_ = 0;
  double share_ = 0;
  double most_share_;
};

}  // namespace pytsvm
