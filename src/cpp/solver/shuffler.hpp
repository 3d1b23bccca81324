#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/span.hpp"

namespace pytsvm {

// Random orders that are the same on every platform, which the standard library's are not.
class Shuffler {
 public:
  // Moves `count` rows, drawn at random, to the front.
  void draw(std::vector<Index>& rows, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) {
      state_ = state_ * 6364136223846793005u + 1442695040888963407u;  // Knuth's MMIX generator
      std::swap(rows[k], rows[k + (((state_ >> 32) * (rows.size() - k)) >> 32)]);
    }
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace pytsvm
