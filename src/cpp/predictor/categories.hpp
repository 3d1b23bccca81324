#pragma once

// How a text finds its category: exactly, or else by its key. docs/reference/model-format.md states
// the rule.

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace pytsvm {

// All that a model needs of Unicode. A character that is not listed stands for itself.
struct Folding {
  std::map<char32_t, std::u32string> folds;
  std::map<char32_t, std::size_t> marks;  // the combining class of each

  // Equal for texts that differ only in letter case, spaces, the encoding of accents, or as 1 and
  // 1.0 do.
  std::string key(const std::string& text) const;
};

// Numbers the texts that one column knows, so that a row of doubles can hold them. Each category
// has a code, and so has each key. Any other text has the code kOther.
class TextCodes {
 public:
  static constexpr std::size_t kOther = 0;

  // There must be a folding if any key is added.
  explicit TextCodes(std::shared_ptr<const Folding> folding) : folding_(std::move(folding)) {}

  // Both return the code. Every key must be added before the first category.
  std::size_t add_key(const std::string& key);
  std::size_t add_category(const std::string& text);

  std::size_t size() const { return key_codes_.size(); }
  std::size_t code_of(const std::string& text) const;
  // The code of the key of a text that has this code.
  std::size_t key_code(std::size_t code) const { return key_codes_[code]; }

  // If set, this sees each text that gets the code kOther, and may throw.
  std::function<void(const std::string&)> check_other;

 private:
  std::size_t code_of_key(const std::string& text) const;

  std::shared_ptr<const Folding> folding_;
  std::unordered_map<std::string, std::size_t> categories_;
  std::unordered_map<std::string, std::size_t> keys_;
  std::vector<std::size_t> key_codes_{kOther};
};

}  // namespace pytsvm
