#pragma once

#include "pytsvm/rows.hpp"

namespace pytsvm {

constexpr std::size_t kDigestWords = 3;

// Writes kDigestWords for each row, from its entries that are not zero, which need not be finite.
//
// The first two are the BLAKE2b digest of their columns and then their values. The third is a quick
// hash of them in single precision, by which a row is known after it was stored so.
void digest_rows(const Rows& x, std::uint64_t* out);

}  // namespace pytsvm
