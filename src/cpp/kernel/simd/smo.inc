// Part of loops.cpp: SMO on a stored block, with the second-order choice of Fan, Chen and Lin
// (JMLR 2005). A step raises one multiplier and lowers another by as much, in two passes.

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
constexpr T kEpsilon = std::numeric_limits<T>::epsilon();

// Steps go this much further than is best for the pair alone, as in successive over-relaxation.
// Any factor below 2 still lowers the objective. A small problem takes exact steps, which often end
// at its very solution.
constexpr double kOvershoot = 1.3;
constexpr std::size_t kRowsToOvershoot = 256;

// The largest of a stream of values, and the first place that holds it.
template <class T>
class Largest {
 public:
  XSIMD_INLINE Largest() {
    T first[kLanes<T>];
    for (std::size_t l = 0; l < kLanes<T>; ++l) first[l] = static_cast<T>(l);
    next_ = load(first);
  }

  XSIMD_INLINE void add(Vector<T> values) {
    place_ = xsimd::select(values > value_, next_, place_);
    value_ = xsimd::max(value_, values);
    next_ += static_cast<T>(kLanes<T>);
  }

  XSIMD_INLINE T value() const { return xsimd::reduce_max(value_); }

  // Within the stream whatever the values were, NaN included.
  XSIMD_INLINE std::size_t place(T largest) const {
    const auto places = xsimd::select(value_ < largest, next_, place_);
    return static_cast<std::size_t>(xsimd::reduce_min(places));
  }

 private:
  Vector<T> value_{-kInfinity<T>};
  Vector<T> place_{T(0)};
  Vector<T> next_;
};

template <class T>
XSIMD_INLINE void set_multiplier(const Block<T>& block, std::size_t i, double beta) {
  block.beta[i] = beta;
  // Tables in place of branches, which would be unpredictable.
  const T epsilon = block.epsilon == nullptr ? 0 : static_cast<T>(block.epsilon[i]);
  const T rising[] = {-kInfinity<T>, -kInfinity<T>, -epsilon, epsilon};
  const T falling[] = {kInfinity<T>, kInfinity<T>, epsilon, -epsilon};
  block.cannot_rise[i] = rising[2 * (beta < block.upper[i]) + (beta < 0)];
  block.cannot_fall[i] = falling[2 * (beta > block.lower[i]) + (beta > 0)];
}

template <class T>
void set_masks(const Block<T>& block) {
  for (std::size_t i = 0; i < block.stride; ++i) set_multiplier(block, i, block.beta[i]);
}

template <class T>
XSIMD_INLINE const T* line_of(const Block<T>& block, std::size_t i) {
  return block.lines[i] != nullptr ? block.lines[i] : block.make_line(block.owner, i);
}

template <class T>
Steps smo(const Block<T>& shared, T tol, std::int64_t most) {
  const Block<T> block = shared;  // a copy that the vector stores cannot alias
  const std::size_t n = block.stride;
  // Before the first step, any finite line will do.
  const T* rising = block.diagonal;
  const T* falling = block.diagonal;
  T step = 0;
  const double overshoot = n >= kRowsToOvershoot ? kOvershoot : 1;
  for (std::int64_t count = 0;; ++count) {
    Largest<T> highest;
    Vector<T> lowest(kInfinity<T>);
    for (std::size_t k = 0; k < n; k += kLanes<T>) {
      const auto residual = xsimd::fma(Vector<T>(step), load(falling + k) - load(rising + k),
                                       load(block.residual + k));
      residual.store_unaligned(block.residual + k);
      highest.add(residual + load(block.cannot_rise + k));
      lowest = xsimd::min(lowest, residual + load(block.cannot_fall + k));
    }
    const T top = highest.value();
    const T bottom = xsimd::reduce_min(lowest);
    if (!(top - bottom > tol)) return {count, true, false, top, bottom};
    if (count >= most) return {count, false, false, top, bottom};

    const std::size_t i = highest.place(top);
    rising = line_of(block, i);
    const T own = block.diagonal[i];
    // Below this a curvature is rounding error, or the kernel is not positive semi-definite.
    const T flat = 4 * kEpsilon<T> * (own < 0 ? -own : own) + T(sizeof(T) == 4 ? 1e-20 : 1e-100);
    Largest<T> best;
    for (std::size_t k = 0; k < n; k += kLanes<T>) {
      const auto gap =
          xsimd::max(top - (load(block.residual + k) + load(block.cannot_fall + k)), Vector<T>(0));
      const auto curvature =
          xsimd::fma(Vector<T>(-2), load(rising + k), load(block.diagonal + k) + own);
      best.add(gap * gap / xsimd::max(curvature, Vector<T>(flat)));
    }
    const T gain = best.value();
    if (!(gain > 0)) return {count, true, false};
    const std::size_t j = best.place(gain);
    falling = line_of(block, j);

    const T curvature = own + block.diagonal[j] - 2 * rising[j];
    // A step ends at a bound, or at 0 if the slope of ε·|β| turns there.
    const bool rises_to_0 = block.cannot_rise[i] > 0 && block.upper[i] > 0;
    const bool falls_to_0 = block.cannot_fall[j] < 0 && block.lower[j] < 0;
    const double upper = rises_to_0 ? 0 : block.upper[i];
    const double lower = falls_to_0 ? 0 : block.lower[j];
    const double rise_room = upper - block.beta[i];
    const double fall_room = block.beta[j] - lower;
    const double room = rise_room < fall_room ? rise_room : fall_room;
    if (curvature <= flat && room == kInfinity<double>) return {count, false, true};
    const double gap = top - (block.residual[j] + block.cannot_fall[j]);
    const double free_move = overshoot * gap / (curvature > flat ? curvature : flat);
    const double move = free_move < room ? free_move : room;
    set_multiplier(block, i, move < rise_room ? block.beta[i] + move : upper);
    set_multiplier(block, j, move < fall_room ? block.beta[j] - move : lower);
    step = static_cast<T>(move);
    if (block.ridge == nullptr) continue;
    block.residual[i] -= static_cast<T>(move * block.ridge[i]);
    block.residual[j] += static_cast<T>(move * block.ridge[j]);
  }
}
