#pragma once

// Reading and writing the fields of a binary format, and refusing a file.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "runtime/quotes.hpp"

namespace pytsvm::model_file {

// `fault` completes the sentence "Cannot load the model: ...".
[[noreturn]] inline void refuse(const std::string& fault) { throw std::invalid_argument(fault); }

inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) {
    number = number << 8 | static_cast<unsigned char>(bytes[i]);
  }
  return number;
}

inline void append_little_endian(std::string& bytes, std::uint64_t number, int size) {
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(number >> 8 * i);
}

// Takes consecutive fields from some bytes, and never reads past their end.
class Cursor {
 public:
  // `what` names the bytes in a message.
  Cursor(std::string_view bytes, const char* what) : rest_(bytes), what_(what) {}

  std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t size) {
    expect(size <= rest_.size());
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::uint64_t take_number(int size) { return little_endian(take(size)); }

  // Moves past `text` if it comes next.
  bool skip(std::string_view text) {
    if (rest_.substr(0, text.size()) != text) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void expect(bool holds) const {
    if (!holds) refuse(std::string(what_) + " is malformed");
  }

 private:
  std::string_view rest_;
  const char* what_;
};

}  // namespace pytsvm::model_file
