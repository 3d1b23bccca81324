#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace pytsvm {

// The 16-byte BLAKE2b digest (RFC 7693) of a message. Both are taken as little-endian words.
std::array<std::uint64_t, 2> blake2b_128(const std::uint64_t* words, std::size_t n_words);

}  // namespace pytsvm
