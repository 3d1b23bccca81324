#include "predictor/encoding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "runtime/quotes.hpp"
#include "runtime/require.hpp"

namespace pytsvm {
namespace {

// A row holds codes as multiples of this, so that no number that is meant as such passes for one.
constexpr double kCodeUnit = 0x1p-900;

void check(const Indicators& block, const Columns& columns) {
  require(block.column < columns.count && columns.kind(block.column) != ColumnKind::unused,
          "indicators are for a column that does not exist");
  require(block.positions.size() == block.categories.size() &&
              block.key_positions.size() == block.keys.size(),
          "each category and each key needs a position");
  const auto is_position = [&](Index position) {
    return Indicators::kRefuse <= position && position < static_cast<std::int64_t>(block.width);
  };
  require(std::all_of(block.positions.begin(), block.positions.end(), is_position) &&
              std::all_of(block.key_positions.begin(), block.key_positions.end(), is_position) &&
              is_position(block.gap) && is_position(block.other),
          "the position of a category is out of range");
  const bool is_text = columns.kind(block.column) == ColumnKind::text;
  require(is_text || block.keys.empty(), "only a column of text has keys");
  for (const Value& category : block.categories) {
    require(category.is_text() == is_text && (is_text || !std::isnan(category.number())),
            "a category is not of its column's kind");
  }
}

}  // namespace

std::string Columns::title(std::size_t column) const {
  const std::string title = "column " + std::to_string(column);
  return column < names.size() ? title + " (" + in_quotes(names[column]) + ")" : title;
}

Encoding::Encoding(Columns columns, std::vector<Index> numbers,
                   const std::vector<Indicators>& blocks,
                   const std::shared_ptr<const Folding>& folding)
    : columns_(std::move(columns)), numbers_(std::move(numbers)), n_outputs_(numbers_.size()) {
  for (const Index number : numbers_) {
    const auto column = static_cast<std::size_t>(number);
    require(column < columns_.count && columns_.kind(column) != ColumnKind::text,
            "a column that is kept as it is must exist, and hold no text");
  }
  for (std::size_t j = 0; j < columns_.kinds.size(); ++j) {
    if (columns_.kinds[j] == ColumnKind::text) texts_.insert({j, {TextCodes(folding), 0}});
  }
  for (const Indicators& block : blocks) {
    check(block, columns_);
    n_outputs_ += block.width;
    blocks_.push_back({block.column, block.width, {}, block.gap, block.other});
    for (std::size_t i = 0; i < block.keys.size(); ++i) {
      const auto code = static_cast<double>(codes(block.column).add_key(block.keys[i]));
      blocks_.back().positions[code] = block.key_positions[i];
    }
  }
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    for (std::size_t i = 0; i < blocks[b].categories.size(); ++i) {
      const Value& category = blocks[b].categories[i];
      const double cell =
          category.is_text()
              ? static_cast<double>(codes(blocks[b].column).add_category(category.text()))
              : category.number();
      blocks_[b].positions[cell] = blocks[b].positions[i];
    }
  }
  std::size_t next_code = 1;
  for (auto& [column, text] : texts_) {
    text.first_code = next_code;
    next_code += text.codes.size();
  }
}

Step Encoding::step(std::shared_ptr<const Encoding> encoding) {
  return {encoding->columns_.count, encoding->n_outputs_,
          [encoding](const Rows& row, OwnedRows& result, StepMemory& memory) {
            encoding->apply(memory.dense_values(row), result.start_dense_row(encoding->n_outputs_));
          }};
}

double Encoding::encode(std::size_t column, const std::string& text) const {
  if (text.empty()) return std::numeric_limits<double>::quiet_NaN();
  const auto& [codes, first_code] = texts_.at(column);
  return static_cast<double>(first_code + codes.code_of(text)) * kCodeUnit;
}

void Encoding::apply(const double* row, double* out) const {
  std::fill_n(out, n_outputs_, 0.0);
  for (const Index column : numbers_) *out++ = row[column];
  for (const Block& block : blocks_) {
    const Index at = position(block, row[block.column]);
    if (at == Indicators::kRefuse) {
      const char* cell = std::isnan(row[block.column]) ? " has a gap" : " has an unknown category";
      throw std::invalid_argument(columns_.title(block.column) + cell +
                                  ", which the model does not take");
    }
    if (at != Indicators::kNone) out[at] = 1;
    out += block.width;
  }
}

Index Encoding::position(const Block& block, double cell) const {
  if (std::isnan(cell)) return block.gap;
  auto found = block.positions.end();
  if (columns_.kind(block.column) == ColumnKind::text) {
    const auto& [codes, first_code] = texts_.at(block.column);
    const double code = cell / kCodeUnit - static_cast<double>(first_code);
    if (code < 0 || code >= static_cast<double>(codes.size())) {
      throw std::invalid_argument("column " + std::to_string(block.column) +
                                  " holds text, so its cells must come from Model::encode");
    }
    found = block.positions.find(code);
    if (found == block.positions.end()) {
      const std::size_t key_code = codes.key_code(static_cast<std::size_t>(code));
      found = block.positions.find(static_cast<double>(key_code));
    }
  } else {
    found = block.positions.find(cell);
  }
  return found == block.positions.end() ? block.other : found->second;
}

}  // namespace pytsvm
