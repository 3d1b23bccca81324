#pragma once

#include <algorithm>
#include <cstddef>

namespace pytsvm {

// The function through `count` ≥ 1 points, which is linear between them and constant beyond them.
// The knots rise strictly. NaN stays NaN.
inline double piecewise_linear(const double* knots, const double* values, std::size_t count,
                               double x) {
  if (x <= knots[0]) return values[0];
  if (x >= knots[count - 1]) return values[count - 1];
  if (x != x) return x;
  const auto i = static_cast<std::size_t>(std::upper_bound(knots, knots + count, x) - knots) - 1;
  return values[i] + (x - knots[i]) * ((values[i + 1] - values[i]) / (knots[i + 1] - knots[i]));
}

}  // namespace pytsvm
