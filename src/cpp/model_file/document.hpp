#pragma once

// The JSON document of a model file. docs/reference/model-format.md describes it.
// Only document.cpp knows the JSON library.

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "model_file/array.hpp"
#include "models/owned_rows.hpp"
#include "runtime/quotes.hpp"

namespace pytsvm::model_file {

// The newest format, and the one that is written.
inline constexpr int kFormat = 3;

// How often the document may name one member, so that a small file cannot ask for much memory.
inline constexpr int kMostUses = 8;

// In a shape that is asked for, this stands for any length.
inline constexpr std::size_t kAnyLength = SIZE_MAX;

struct Document;

// A value in the document. Each getter refuses the file, by this entry's name, unless the value is
// of the kind that it returns.
class Entry {
 public:
  // The root of a whole and unaltered file of a known format. `file` must outlive it.
  static Entry root_of(std::string_view file);
  // The root of a document that is in no archive. The member "0" is the first of `arrays`, which
  // are in NumPy's format and must outlive it.
  static Entry root_of(std::string_view json, const std::vector<std::string>& arrays);
  std::size_t file_size() const;

  [[noreturn]] void refuse(const std::string& fault) const;

  bool is_null() const;
  bool is_text() const;

  // Of an object. An array in the archive is one too, whose `type` is "array".
  std::string type() const;
  bool has(const std::string& key) const;
  std::vector<std::string> keys() const;
  Entry at(const std::string& key) const;
  Entry at(const std::string& key, std::string name) const;

  // Of a list, a tuple or an array of objects.
  std::vector<Entry> items() const;
  std::vector<std::string> texts() const;
  std::vector<Value> values() const;

  bool flag() const;
  std::string text() const;
  double number() const;                           // finite
  std::size_t count(std::size_t least = 0) const;  // below 2³¹
  Index index() const;                             // of either sign
  Value value() const;                             // a number, which need not be finite, or text

  // The place of its text among the names.
  template <std::size_t Count>
  std::size_t choice(const char* const (&names)[Count]) const {
    const std::string name = text();
    for (std::size_t i = 0; i < Count; ++i) {
      if (name == names[i]) return i;
    }
    refuse("is " + in_quotes(name) + ", which this version does not know");
  }

  // `kinds` are NumPy's letters.
  Array array(std::string_view kinds, const Shape& shape) const;
  std::vector<double> numbers(const Shape& shape) const;  // finite
  std::vector<double> numbers_or_gaps(const Shape& shape) const;
  std::vector<bool> flags() const;
  std::vector<Index> indices() const;  // of an array or a list
  OwnedRows matrix(std::size_t n_rows, std::size_t n_columns) const;

 private:
  Entry(std::shared_ptr<Document> document, const void* json, std::string name)
      : document_(std::move(document)), json_(json), name_(std::move(name)) {}

  std::shared_ptr<Document> document_;
  const void* json_;
  std::string name_;
};

// An object in the document. It notes which entries were asked for.
class Fields {
 public:
  // `owner` names the object in messages.
  Fields(Entry object, std::string owner) : owner_(std::move(owner)), object_(std::move(object)) {}

  // An entry that is null counts as absent.
  bool has(const char* key);
  Entry operator[](const char* key);

  // Marks entries that cannot change a prediction.
  void ignore(std::initializer_list<const char*> keys) { known_.insert(keys.begin(), keys.end()); }

  // Refuses any entry that was neither asked for nor ignored.
  void refuse_unknown() const;

 private:
  std::string owner_;
  Entry object_;
  std::set<std::string> known_;
};

// A value that C++ writes.
struct Written;
struct WrittenArray {
  std::string npy;
};
using WrittenList = std::vector<Written>;
struct WrittenObject {
  std::vector<std::string> keys;
  WrittenList values;

  WrittenObject& add(const char* key, Written value);
};
struct Written {
  Written(const char* text) : value(std::string(text)) {}
  template <class Value>
  Written(Value held) : value(std::move(held)) {}

  std::variant<std::nullptr_t, bool, std::int64_t, double, std::string, WrittenArray, WrittenList,
               WrittenObject>
      value;
};

// A file with no certificate.
std::string write_model_file(const Written& predictor, const Written& estimator);

}  // namespace pytsvm::model_file
