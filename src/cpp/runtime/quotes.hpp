#pragma once

#include <string>
#include <string_view>

namespace pytsvm {

// Text from a file, as a message may show it: short, and with nothing that a terminal acts on.
inline std::string printable(std::string_view text, std::size_t longest) {
  std::string shown;
  for (const char c : text.substr(0, longest)) shown += c >= ' ' && c <= '~' ? c : '?';
  return text.size() > longest ? shown + "..." : shown;
}

inline std::string in_quotes(std::string_view name) { return "'" + printable(name, 60) + "'"; }

}  // namespace pytsvm
