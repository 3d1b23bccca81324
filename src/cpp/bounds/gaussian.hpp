#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "pytsvm/settings.hpp"

namespace pytsvm {

// The normalised margins of some rows, under one half-space or under the product of two.
struct Margins {
  const double* values = nullptr;  // row by row
  std::size_t n_rows = 0;
  std::size_t n_sides = 1;

  // Throws std::invalid_argument unless there are rows, one or two sides, and finite values.
  void check() const;
};

// The length u of the posterior's mean, for each side.
using Scales = std::array<double, 2>;

// With A and B a row's margins times their scales, the mean over the rows of
//   Φ(θ − A)                                            for one side,
//   1 − Φ(A − θ)·Φ(B − θ) − Φ(−A − θ)·Φ(−B − θ)         for two,
// rounded up. Its bits do not depend on the number of threads.
double gaussian_loss(const Margins& margins, const Scales& scales, double threshold,
                     const Execution& execution = {});

// What a side's scale u costs in nats: the least of k[0] + k[1]·u + k[2]·u² over its priors.
using Divergences = std::vector<std::array<double, 3>>;

struct ScaleChoice {
  Scales scales = {0, 0};
  double estimate = 1;  // of the bound at those scales; it may be too low
};

// For each threshold, scales that nearly minimise
//   kl_inverse(gaussian_loss, (divergences + confidence) / n_rows).
// After one pass over the rows, the work does not grow with their number.
std::vector<ScaleChoice> search_scales(const Margins& margins,
                                       const std::vector<Divergences>& divergences,
                                       double confidence, const std::vector<double>& thresholds,
                                       const Execution& execution = {});

}  // namespace pytsvm
