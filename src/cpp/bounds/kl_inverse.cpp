// The root is sought in t = ln((1 − q)/(1 − p)). With r = 1 − q and d = p − q = r·(1 − e^−t),
//   f(t) = kl(q‖p) = r·t − q·ln(1 + d/q),    f′ = d/p,    f″ = q·(1 − p)/p².
// f is convex and p is concave in t, so a Newton step from anywhere ends at or above the root.
// Rounding changes f by a few ulps of r·t, which moves the root by a few ulps of p.

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "pytsvm/bounds.hpp"
#include "runtime/team.hpp"

namespace pytsvm {
namespace {

// Covers the rounding of the last step, with a wide margin for the C library's exp and log.
constexpr double kRoundUp = 1 + 64 * std::numeric_limits<double>::epsilon();
// The root grows with q and c, so raising either to this is safe, and nothing then underflows.
constexpr double kTiny = 1e-100;
// Beyond this t, p rounds to 1.
constexpr double kLargestT = 38;
// Newton's step squares a relative error, so this one leaves about 1e-14.
constexpr double kLastStep = 2e-7;
constexpr int kMostSteps = 50;
constexpr std::size_t kBlock = 4096;
constexpr double kCyclesPerValue = 300;

double round_up(double p) {
  return std::min(1.0, p * kRoundUp + std::numeric_limits<double>::denorm_min());
}

double interior_root(double q, double c) {
  const double r = 1 - q;
  const double least_t = c / r;  // as f ≤ r·t
  if (least_t > kLargestT) return 1;
  double t = std::sqrt(2 * q * least_t) + least_t * (2 - q) / 3;  // the series about c = 0
  // Here f is lost in rounding, while the bound f ≥ d²/(2·p·r) is tight.
  if (t < 1e-8 * q) return q + c * r + std::sqrt(c * r * (c * r + 2 * q));
  t = std::max(t, least_t);
  for (int steps = 0;; ++steps) {
    const double d = -r * std::expm1(-t);
    const double p = q + d;
    const double excess = r * t - q * std::log1p(d / q) - c;
    const double newton = excess * p / d;
    if (std::abs(newton) <= kLastStep * t || steps == kMostSteps) return p - (r - d) * newton;
    const double halley = 1 - newton * q * (r - d) / (2 * p * d);
    t = std::max(least_t, t - newton / std::max(halley, 0.5));
  }
}

}  // namespace

double kl_inverse(double q, double c) {
  if (!(q >= 0 && q <= 1)) {
    throw std::invalid_argument("kl_inverse needs q between 0 and 1, and not NaN");
  }
  if (!(c >= 0)) throw std::invalid_argument("kl_inverse needs c at least 0, and not NaN");
  if (c == 0 || q == 1) return q;
  if (q == 0) return round_up(-std::expm1(-c));
  return round_up(interior_root(std::max(q, kTiny), std::max(c, kTiny)));
}

void kl_inverse(const double* q, const double* c, std::size_t n, double* out,
                const Execution& execution) {
  Team team(execution);
  team.run((n + kBlock - 1) / kBlock, kCyclesPerValue * static_cast<double>(n),
           [&](std::size_t block, std::size_t) {
             const std::size_t end = std::min(n, (block + 1) * kBlock);
             for (std::size_t i = block * kBlock; i < end; ++i) out[i] = kl_inverse(q[i], c[i]);
           });
}

}  // namespace pytsvm
