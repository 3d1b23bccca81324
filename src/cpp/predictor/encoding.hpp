#pragma once

// The step that turns a table's categories into indicators.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "predictor/categories.hpp"
#include "predictor/steps.hpp"
#include "pytsvm/model.hpp"

namespace pytsvm {

// What a row holds.
struct Columns {
  std::size_t count = 0;
  std::vector<std::string> names = {};  // or empty
  std::vector<ColumnKind> kinds = {};   // or empty, if all are numbers
  bool is_open = false;                 // whether a row may be wider

  ColumnKind kind(std::size_t column) const {
    return column < kinds.size() ? kinds[column] : ColumnKind::number;
  }
  // For a message, such as "column 2 ('home')".
  std::string title(std::size_t column) const;
};

// `width` zeros, of which a cell may set one to 1. A position says which.
struct Indicators {
  static constexpr Index kNone = -1;
  static constexpr Index kRefuse = -2;

  std::size_t column = 0;
  std::size_t width = 0;
  std::vector<Value> categories = {};  // texts, or numbers for a column of numbers
  std::vector<Index> positions = {};
  std::vector<std::string> keys = {};
  std::vector<Index> key_positions = {};
  Index gap = kNone;
  Index other = kNone;
};

class Encoding {
 public:
  // The result is the columns in `numbers` as they are, then each block of indicators.
  Encoding(Columns columns, std::vector<Index> numbers, const std::vector<Indicators>& blocks,
           const std::shared_ptr<const Folding>& folding);

  static Step step(std::shared_ptr<const Encoding> encoding);

  // The number that stands for a text in a column of text.
  double encode(std::size_t column, const std::string& text) const;

  TextCodes& codes(std::size_t column) { return texts_.at(column).codes; }

 private:
  struct TextColumn {
    TextCodes codes;
    std::size_t first_code;  // so that no two columns share a number
  };
  struct Block {
    std::size_t column, width;
    std::map<double, Index> positions;  // by a number, or by the code of a text or of its key
    Index gap, other;
  };

  void apply(const double* row, double* out) const;
  Index position(const Block& block, double cell) const;

  Columns columns_;
  std::vector<Index> numbers_;
  std::map<std::size_t, TextColumn> texts_;
  std::vector<Block> blocks_;
  std::size_t n_outputs_;
};

}  // namespace pytsvm
