#pragma once

#include <string>
#include <string_view>

namespace pytsvm {

// Both throw std::invalid_argument for what is not Unicode.
std::u32string from_utf8(std::string_view text);
std::string to_utf8(std::u32string_view text);

}  // namespace pytsvm
