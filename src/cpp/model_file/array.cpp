#include "model_file/array.hpp"

#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "model_file/bytes.hpp"
#include "predictor/utf8.hpp"

namespace pytsvm::model_file {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

std::size_t take_decimal(Cursor& text) {
  const std::string_view rest = text.rest();
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number);
  text.expect(error == std::errc());
  text.take(static_cast<std::size_t>(end - rest.data()));
  return number;
}

bool is_known(char kind, std::size_t size) {
  if (kind == 'U' || kind == 'S') return size > 0;
  if (kind == 'M' || kind == 'm') return size == 8;
  if (kind == 'b') return size == 1;
  const bool is_integer = kind == 'i' || kind == 'u';
  return (is_integer && size == 1) ||
         ((is_integer || kind == 'f') && (size == 2 || size == 4 || size == 8));
}

template <class T>
T from_bits(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
double from_half(std::uint64_t bits) {
  const int exponent = bits >> 10 & 31;
  const double fraction = static_cast<double>(bits & 1023);
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::numeric_limits<double>::quiet_NaN();
  return bits >> 15 ? -size : size;
}

}  // namespace

Array::Array(std::string_view npy) {
  Cursor file(npy, "an array");
  file.expect(file.skip(kMagic));
  const std::uint64_t version = file.take_number(2);
  file.expect(version >= 1 && version <= 3);
  Cursor header(file.take(file.take_number(version == 1 ? 2 : 4)), "the header of an array");
  items_ = file.rest();

  header.expect(header.skip("{'descr': '<") || header.skip("{'descr': '|"));
  kind_ = header.take(1)[0];
  if (kind_ == 'O') refuse("an array holds Python objects");
  item_size_ = take_decimal(header) * (kind_ == 'U' ? 4 : 1);
  if (header.skip("[")) {
    unit_ = header.take(header.rest().find(']'));
    header.take(1);
  }
  if (!is_known(kind_, item_size_)) {
    refuse("an array has the unknown type " + in_quotes(kind_ + std::to_string(item_size_)));
  }
  header.expect(header.skip("', 'fortran_order': False, 'shape': ("));
  // Doubles cannot overflow here, and are exact up to any size that a file can have.
  double n_bytes = static_cast<double>(item_size_);
  while (!header.skip(")")) {
    header.expect(shape_.size() < 4);
    shape_.push_back(take_decimal(header));
    n_bytes *= static_cast<double>(shape_.back());
    header.skip(",");
    header.skip(" ");
  }
  if (n_bytes != static_cast<double>(items_.size())) refuse("an array is not as long as it says");
}

double Array::number(std::size_t at) const {
  if (kind_ == 'u') return static_cast<double>(little_endian(item(at)));
  if (kind_ != 'f') return static_cast<double>(integer(at));
  if (item_size_ == 8) return from_bits<double>(item(at));
  return item_size_ == 4 ? from_bits<float>(item(at)) : from_half(little_endian(item(at)));
}

std::int64_t Array::integer(std::size_t at) const {
  const std::uint64_t bits = little_endian(item(at));
  const std::uint64_t sign = kind_ == 'i' ? std::uint64_t{1} << (8 * item_size_ - 1) : 0;
  return static_cast<std::int64_t>((bits ^ sign) - sign);
}

Value Array::value(std::size_t at) const {
  const std::string_view bytes = item(at);
  // NumPy pads text with zeros.
  const std::size_t length = bytes.find_last_not_of('\0') + 1;
  switch (kind_) {
    case 'b':
      return integer(at) != 0;
    case 'i':
      return integer(at);
    case 'u':
      return little_endian(bytes);
    case 'f':
      return number(at);
    case 'S':
      return std::string(bytes.substr(0, length));
    default:
      std::u32string text;
      for (std::size_t i = 0; i < length; i += 4) text += from_bits<char32_t>(bytes.substr(i));
      return to_utf8(text);
  }
}

std::string write_array(const char* type, const Shape& shape, std::string_view items) {
  std::string header = std::string("{'descr': '") + type + "', 'fortran_order': False, 'shape': (";
  for (const std::size_t length : shape) header += std::to_string(length) + ", ";
  header += "), }";
  // The items start at a multiple of 64 bytes, after the magic, two short numbers and a line.
  header.resize(header.size() + 63 - (kMagic.size() + 4 + header.size()) % 64, ' ');
  header += '\n';
  std::string npy(kMagic);
  append_little_endian(npy, 1, 2);
  append_little_endian(npy, header.size(), 2);
  npy.append(header).append(items);
  return npy;
}

}  // namespace pytsvm::model_file
