#pragma once

// The JSON document of a model file. docs/reference/model-formats-1-2.md describes it.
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

namespace pytsvm::model_file {

// The newest format, and the one that is written.
inline constexpr int kFormat = 2;

// In a shape that is asked for, this stands for any length.
inline constexpr std::size_t kAnyLength = SIZE_MAX;

struct Document;

// A value in the document. Each getter refuses the file, by this entry's name, unless the value is
// of the kind that it returns.
class Entry {
 public:
  // The model in a whole and unaltered file of a known format. `file` must outlive it.
  static Entry model_in(std::string_view file);

  [[noreturn]] void refuse(const std::string& fault) const;

  bool is_null() const;
  bool is_text() const;

  // Of an object. An array in the archive is one too, whose `type` is "array".
  std::string type() const;
  bool has(const char* key) const;
  std::vector<std::string> keys() const;
  Entry at(const char* key) const;
  Entry at(const char* key, std::string name) const;

  // Of a list, a tuple or an array of objects.
  std::vector<Entry> items() const;

  bool flag() const;
  std::string text() const;
  double number() const;                           // finite
  std::size_t count(std::size_t least = 0) const;  // below 2³¹
  Value value() const;                             // a number, which need not be finite, or text

  // Each member of the archive can be read once, so that a small file cannot ask for much memory.
  // `kinds` are NumPy's letters.
  Array array(std::string_view kinds, const Shape& shape) const;
  std::vector<double> numbers(const Shape& shape) const;  // finite
  std::vector<double> numbers_or_gaps(std::size_t length) const;
  std::vector<Value> values() const;  // of a list or an array of any kind
  OwnedRows matrix(std::size_t n_rows, std::size_t n_columns) const;

 private:
  Entry(std::shared_ptr<Document> document, const void* json, std::string name)
      : document_(std::move(document)), json_(json), name_(std::move(name)) {}

  std::shared_ptr<Document> document_;
  const void* json_;
  std::string name_;
};

// The parameters or the state of one estimator. It notes which entries were asked for.
class Fields {
 public:
  Fields(const Entry& estimator, const char* key);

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

// What C++ writes: one estimator, whose entries are plain values, arrays and sparse matrices.
struct WrittenArray {
  std::string npy;
};
struct WrittenCsr {
  std::size_t n_rows, n_columns;
  WrittenArray data, indices, indptr;
};
using Written = std::variant<bool, std::int64_t, double, std::string, WrittenArray, WrittenCsr>;
using WrittenFields = std::map<std::string, Written>;

std::string write_model_file(const std::string& type, const WrittenFields& params,
                             const WrittenFields& state);

}  // namespace pytsvm::model_file
