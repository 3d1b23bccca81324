#pragma once

#include <cstddef>

#include "pytsvm/settings.hpp"

namespace pytsvm {

// The largest p with kl(q‖p) ≤ c, where kl is the divergence between two coins. The result is never
// below the true value, and within 1e-12 of it. With q the error rate on m unseen rows,
// kl_inverse(q, ln(1/δ)/m) bounds the true error rate with probability 1 − δ.
// Throws std::invalid_argument unless 0 ≤ q ≤ 1 and c ≥ 0; c may be infinite.
double kl_inverse(double q, double c);

// Writes kl_inverse(q[i], c[i]) to out[i] for each i below n.
void kl_inverse(const double* q, const double* c, std::size_t n, double* out,
                const Execution& execution = {});

}  // namespace pytsvm
