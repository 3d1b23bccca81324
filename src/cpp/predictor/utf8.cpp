#include "predictor/utf8.hpp"

#include "runtime/require.hpp"

namespace pytsvm {

std::u32string from_utf8(std::string_view text) {
  constexpr const char* kFault = "text must be in UTF-8";
  std::u32string codes;
  for (std::size_t at = 0; at < text.size();) {
    char32_t code = static_cast<unsigned char>(text[at++]);
    const std::size_t n_more = code < 0x80 ? 0 : code < 0xE0 ? 1 : code < 0xF0 ? 2 : 3;
    if (n_more > 0) code &= 0x3Fu >> n_more;
    require(n_more <= text.size() - at, kFault);
    for (std::size_t i = 0; i < n_more; ++i) code = code << 6 | (text[at++] & 0x3F);
    codes += code;
  }
  // This finds every byte that the loop above took on trust.
  require(to_utf8(codes) == text, kFault);
  return codes;
}

std::string to_utf8(std::u32string_view text) {
  std::string bytes;
  for (const char32_t code : text) {
    require(code <= 0x10FFFF, "text must be in UTF-8");
    const int n_more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    bytes += static_cast<char>(n_more == 0 ? code : 0xFF80u >> n_more | code >> 6 * n_more);
    for (int i = n_more; i-- > 0;) bytes += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  }
  return bytes;
}

}  // namespace pytsvm
