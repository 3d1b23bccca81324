#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "runtime/span.hpp"

namespace pytsvm {

// Random orders that are the same on every platform, which the standard library's are not.
class Shuffler {
 public:
  // A number from 0 to `count` − 1.
  std::size_t below(std::size_t count) {
    state_ = state_ * 6364136223846793005u + 1442695040888963407u;  // Knuth's MMIX generator
    return static_cast<std::size_t>(((state_ >> 32) * count) >> 32);
  }

  // Moves `count` rows, drawn at random, to the front.
  void draw(std::vector<Index>& rows, std::size_t count) {
    for (std::size_t k = 0; k < count; ++k) std::swap(rows[k], rows[k + below(rows.size() - k)]);
  }

 private:
  std::uint64_t state_ = 0;
};

}  // namespace pytsvm
