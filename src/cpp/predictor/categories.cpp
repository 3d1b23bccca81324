#include "predictor/categories.hpp"

#include <algorithm>

#include "predictor/utf8.hpp"
#include "runtime/require.hpp"

namespace pytsvm {
namespace {

// A text of the form \+?(-?[0-9]+)(\.0*)? gives its first group. Any other stays as it is.
std::string without_plus_and_zeros(const std::string& text) {
  const std::size_t start = text[0] == '+' ? 1 : 0;
  const std::size_t digits = text[start] == '-' ? start + 1 : start;
  const std::size_t end = std::min(text.find_first_not_of("0123456789", digits), text.size());
  const bool has_zeros = text[end] == '.' && text.find_first_not_of('0', end + 1) == text.npos;
  const bool is_whole = end > digits && (end == text.size() || has_zeros);
  return is_whole ? text.substr(start, end - start) : text;
}

}  // namespace

std::string Folding::key(const std::string& text) const {
  std::u32string folded;
  for (const char32_t character : from_utf8(text)) {
    if (const auto fold = folds.find(character); fold != folds.end()) {
      folded += fold->second;
    } else {
      folded += character;
    }
  }
  const auto is_mark = [&](char32_t character) { return marks.count(character) > 0; };
  for (auto run = folded.begin(); run != folded.end();) {
    run = std::find_if(run, folded.end(), is_mark);
    const auto end = std::find_if_not(run, folded.end(), is_mark);
    std::stable_sort(run, end, [&](char32_t a, char32_t b) { return marks.at(a) < marks.at(b); });
    run = end;
  }
  if (folded.size() > 1 && folded.front() == U'\'' && folded.back() == U'\'') {
    folded = folded.substr(1, folded.size() - 2);
  }
  return without_plus_and_zeros(to_utf8(folded));
}

std::size_t TextCodes::add_key(const std::string& key) {
  require(folding_ != nullptr, "categories are matched by keys, but there is no folding");
  const auto [entry, is_new] = keys_.try_emplace(key, size());
  if (is_new) key_codes_.push_back(entry->second);
  return entry->second;
}

std::size_t TextCodes::add_category(const std::string& text) {
  const auto [entry, is_new] = categories_.try_emplace(text, size());
  if (is_new) key_codes_.push_back(code_of_key(text));
  return entry->second;
}

std::size_t TextCodes::code_of(const std::string& text) const {
  if (const auto same = categories_.find(text); same != categories_.end()) return same->second;
  const std::size_t code = code_of_key(text);
  if (code == kOther && check_other) check_other(text);
  return code;
}

std::size_t TextCodes::code_of_key(const std::string& text) const {
  if (keys_.empty()) return kOther;
  const auto alike = keys_.find(folding_->key(text));
  return alike == keys_.end() ? kOther : alike->second;
}

}  // namespace pytsvm
