#include "digests/blake2b.hpp"

#include <algorithm>
#include <utility>

namespace pytsvm {
namespace {

using Word = std::uint64_t;
using State = std::array<Word, 8>;
using Block = std::array<Word, 16>;

constexpr State kStart = {0x6A09E667F3BCC908, 0xBB67AE8584CAA73B, 0x3C6EF372FE94F82B,
                          0xA54FF53A5F1D36F1, 0x510E527FADE682D1, 0x9B05688C2B3E6C1F,
                          0x1F83D9ABFB41BD6B, 0x5BE0CD19137E2179};
// No key, one sequence of blocks, and 16 bytes of output.
constexpr Word kParameters = 0x01010010;
// The order in which each round takes a block's words, one to a hexadecimal digit from the left.
constexpr Word kOrders[10] = {0x0123456789ABCDEF, 0xEA489FD61C02B753, 0xB8C052FDAE367194,
                              0x7931DCBE265A40F8, 0x905724AFE1BC683D, 0x2C6A0B834D75FE19,
                              0xC51FED4A0763928B, 0xDB7EC13950F4862A, 0x6FE9B308C2D714A5,
                              0xA2847615FB9E3CD0};

Word rotated(Word word, int bits) { return (word >> bits) | (word << (64 - bits)); }

// Mixes one column, or for steps 4 to 7 one diagonal, of the 4 × 4 words in `v`.
template <std::size_t kRound, std::size_t kStep>
void mix(Block& v, const Block& block) {
  constexpr std::size_t at = kStep % 4, slant = kStep / 4;
  constexpr Word picks = kOrders[kRound % 10] >> (56 - 8 * kStep);
  Word& a = v[at];
  Word& b = v[4 + (at + slant) % 4];
  Word& c = v[8 + (at + 2 * slant) % 4];
  Word& d = v[12 + (at + 3 * slant) % 4];
  a += b + block[(picks >> 4) & 15];
  d = rotated(d ^ a, 32);
  c += d;
  b = rotated(b ^ c, 24);
  a += b + block[picks & 15];
  d = rotated(d ^ a, 16);
  c += d;
  b = rotated(b ^ c, 63);
}

// With every index known to the compiler, the words stay in registers.
template <std::size_t... kSteps>
void compress(State& state, const Block& block, Word n_bytes, bool is_last,
              std::index_sequence<kSteps...>) {
  Block v;
  std::copy(state.begin(), state.end(), v.begin());
  std::copy(kStart.begin(), kStart.end(), v.begin() + 8);
  v[12] ^= n_bytes;
  if (is_last) v[14] = ~v[14];
  (mix<kSteps / 8, kSteps % 8>(v, block), ...);
  for (std::size_t i = 0; i < 8; ++i) state[i] ^= v[i] ^ v[i + 8];
}

}  // namespace

std::array<Word, 2> blake2b_128(const Word* words, std::size_t n_words) {
  State state = kStart;
  state[0] ^= kParameters;
  std::size_t n_done = 0;
  do {
    Block block = {};
    const std::size_t n_taken = std::min(block.size(), n_words - n_done);
    std::copy_n(words + n_done, n_taken, block.begin());
    n_done += n_taken;
    compress(state, block, 8 * n_done, n_done == n_words, std::make_index_sequence<12 * 8>());
  } while (n_done < n_words);
  return {state[0], state[1]};
}

}  // namespace pytsvm
