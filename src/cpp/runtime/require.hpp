#pragma once

#include <stdexcept>

namespace pytsvm {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

inline constexpr const char* kOverflow =
    "the kernel values or the multipliers overflow; scale the features, or lower gamma, degree "
    "or C";

}  // namespace pytsvm
