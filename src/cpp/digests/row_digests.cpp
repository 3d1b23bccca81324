#include "digests/row_digests.hpp"

#include <cmath>
#include <cstring>
#include <vector>

#include "digests/blake2b.hpp"

namespace pytsvm {
namespace {

// A NaN has many bit patterns, and these stand for all.
constexpr std::uint64_t kDoubleNan = 0x7FF8000000000000;
constexpr std::uint32_t kSingleNan = 0x7FC00000;

template <class Bits, class Number>
Bits bits_of(Number number, Bits of_nan) {
  Bits bits;
  std::memcpy(&bits, &number, sizeof bits);
  return std::isnan(number) ? of_nan : bits;
}

// The last step of SplitMix64.
std::uint64_t scrambled(std::uint64_t key) {
  key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9;
  key = (key ^ (key >> 27)) * 0x94D049BB133111EB;
  return key ^ (key >> 31);
}

}  // namespace

void digest_rows(const Rows& x, std::uint64_t* out) {
  std::vector<std::uint64_t> message, values;
  for (std::size_t row = 0; row < x.n_rows; ++row, out += kDigestWords) {
    message.clear();
    values.clear();
    std::uint64_t rough = 0;
    x.for_each(row, [&](std::uint64_t column, double value) {
      if (value == 0) return;
      message.push_back(column);
      values.push_back(bits_of(value, kDoubleNan));
      rough += scrambled((column << 32) + bits_of(static_cast<float>(value), kSingleNan));
    });
    message.insert(message.end(), values.begin(), values.end());
    const auto digest = blake2b_128(message.data(), message.size());
    out[0] = digest[0];
    out[1] = digest[1];
    out[2] = rough;
  }
}

}  // namespace pytsvm
