#pragma once

// Arrays in NumPy's format, as a model file holds them: little-endian and row-major.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "pytsvm/value.hpp"

namespace pytsvm::model_file {

using Shape = std::vector<std::size_t>;

class Array {
 public:
  // A view of the bytes of a .npy file, which must hold exactly what its header says.
  explicit Array(std::string_view npy);

  // NumPy's letter for the type: b, i, u, f, U, S, M or m.
  char kind() const { return kind_; }
  std::size_t item_size() const { return item_size_; }
  const Shape& shape() const { return shape_; }
  std::size_t size() const { return items_.size() / item_size_; }

  // Of a date or a duration, whose items are counts of it.
  std::string_view unit() const { return unit_; }

  // The first takes the kinds b, i, u and f; the second b, i, u, M and m; the last all but M and m.
  double number(std::size_t at) const;
  std::int64_t integer(std::size_t at) const;
  Value value(std::size_t at) const;

 private:
  std::string_view item(std::size_t at) const { return items_.substr(at * item_size_, item_size_); }

  char kind_;
  std::size_t item_size_;
  std::string_view unit_;
  Shape shape_;
  std::string_view items_;
};

// The bytes of a .npy file. `type` is NumPy's name for the type of the items, such as "<f8".
std::string write_array(const char* type, const Shape& shape, std::string_view items);

}  // namespace pytsvm::model_file
