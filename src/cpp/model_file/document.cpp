#include "model_file/document.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "model_file/archive.hpp"
#include "model_file/bytes.hpp"
#include "runtime/commit.hpp"

namespace pytsvm::model_file {

// Parsing and destroying these take no stack. Copying, comparing or printing one would recurse as
// deep as the file asks, so what was read is only ever pointed to.
using Json = nlohmann::json;

struct Document {
  Json root;
  Members members;
  std::map<std::string, int> n_uses;  // of each member
  std::size_t file_size;
};

namespace {

constexpr std::uint64_t kMostCount = std::numeric_limits<Index>::max();

const Json& json_at(const void* pointer) { return *static_cast<const Json*>(pointer); }

void parse_json(std::string_view text, Document& document) {
  try {
    document.root = Json::parse(text.data(), text.data() + text.size());
  } catch (const Json::parse_error& error) {
    refuse("its model.json is not valid JSON, at byte " + std::to_string(error.byte));
  } catch (const Json::out_of_range&) {
    refuse("its model.json holds a number that is too large");
  }
}

void parse(std::string_view file, Document& document) {
  document.file_size = file.size();
  document.members = read_members(file);
  const auto member = document.members.find(kDocumentName);
  if (member == document.members.end()) refuse("it has no model.json");
  parse_json(member->second, document);
}

std::string shape_text(const Shape& shape) {
  std::string text;
  for (const std::size_t length : shape) {
    text += (text.empty() ? "" : ", ") + (length == kAnyLength ? "any" : std::to_string(length));
  }
  return "(" + text + ")";
}

void check_shape(const Entry& entry, const Shape& shape, const Shape& wanted) {
  const auto fits = [](std::size_t length, std::size_t want) {
    return want == kAnyLength || length == want;
  };
  if (!std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end(), fits)) {
    entry.refuse("has shape " + shape_text(shape) + ", not " + shape_text(wanted));
  }
}

std::vector<double> numbers_in(const Array& array) {
  std::vector<double> numbers(array.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = array.number(i);
  return numbers;
}

std::vector<double> finite_numbers_in(const Entry& entry, const Array& array) {
  std::vector<double> numbers = numbers_in(array);
  if (!std::all_of(numbers.begin(), numbers.end(), [](double x) { return std::isfinite(x); })) {
    entry.refuse("holds NaN or infinity");
  }
  return numbers;
}

Index as_index(const Entry& entry, double whole) {
  if (std::abs(whole) > static_cast<double>(kMostCount)) entry.refuse("is out of range");
  return static_cast<Index>(whole);
}

template <class T>
std::vector<T> positions_in(const Entry& entry, std::size_t length, std::size_t end) {
  const Array array = entry.array("iu", {length});
  std::vector<T> positions(length);
  for (std::size_t i = 0; i < length; ++i) {
    if (static_cast<std::uint64_t>(array.integer(i)) >= end) entry.refuse("is out of range");
    positions[i] = static_cast<T>(array.integer(i));
  }
  return positions;
}

// Turns values into JSON, and gathers their arrays. Equal arrays share a member.
class Writer {
 public:
  std::vector<std::pair<std::string, std::string>> members = {{std::string(kDocumentName), ""}};

  Json operator()(const Written& written) { return std::visit(*this, written.value); }

  Json operator()(const WrittenArray& array) {
    std::size_t at = 1;
    while (at < members.size() && (members[at].second != array.npy || n_uses_[at] == kMostUses))
      ++at;
    if (at == members.size()) {
      members.emplace_back("arrays/" + std::to_string(at - 1) + ".npy", array.npy);
    }
    ++n_uses_[at];
    return {{"type", "array"}, {"member", members[at].first}};
  }

  Json operator()(const WrittenList& list) {
    Json json = Json::array();
    for (const Written& item : list) json.push_back((*this)(item));
    return json;
  }

  Json operator()(const WrittenObject& object) {
    Json json = Json::object();
    for (std::size_t i = 0; i < object.keys.size(); ++i) {
      json[object.keys[i]] = (*this)(object.values[i]);
    }
    return json;
  }

  Json operator()(double number) {
    if (std::isfinite(number)) return number;
    return {{"type", "float"}, {"value", Value(number).text()}};
  }

  template <class Plain>
  Json operator()(const Plain& plain) {
    return plain;
  }

 private:
  std::map<std::size_t, int> n_uses_;
};

}  // namespace

Entry Entry::root_of(std::string_view file) {
  check_start(file);
  const auto document = std::make_shared<Document>();
  const Entry root(document, &document->root, "its model.json");
  std::size_t format = 0;
  try {
    parse(file, *document);
    format = root.at("format", "its format").count(1);
  } catch (const std::invalid_argument&) {
    check_checksum(file);
    throw;
  }
  // Before the checksum, which a later format may compute in another way.
  if (format > kFormat) {
    model_file::refuse("it is in format " + std::to_string(format) +
                       ", which is newer than the format " + std::to_string(kFormat) +
                       " of this version. Upgrade pytsvm");
  }
  check_checksum(file);
  return root;
}

Entry Entry::root_of(std::string_view json, const std::vector<std::string>& arrays) {
  const auto document = std::make_shared<Document>();
  document->file_size = json.size();
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    document->members.emplace(std::to_string(i), arrays[i]);
    document->file_size += arrays[i].size();
  }
  parse_json(json, *document);
  return {document, &document->root, "its document"};
}

std::size_t Entry::file_size() const { return document_->file_size; }

void Entry::refuse(const std::string& fault) const { model_file::refuse(name_ + " " + fault); }

bool Entry::is_null() const { return json_at(json_).is_null(); }
bool Entry::is_text() const { return json_at(json_).is_string(); }

std::string Entry::type() const { return has("type") ? at("type").text() : ""; }

bool Entry::has(const std::string& key) const { return json_at(json_).contains(key); }

std::vector<std::string> Entry::keys() const {
  if (!json_at(json_).is_object()) refuse("is not an object");
  std::vector<std::string> keys;
  for (const auto& member : json_at(json_).get_ref<const Json::object_t&>()) {
    keys.push_back(member.first);
  }
  return keys;
}

Entry Entry::at(const std::string& key) const { return at(key, in_quotes(key) + " of " + name_); }

Entry Entry::at(const std::string& key, std::string name) const {
  if (!has(key)) model_file::refuse(name + " is missing");
  return {document_, &json_at(json_).at(key), std::move(name)};
}

std::vector<Entry> Entry::items() const {
  const bool is_wrapped = type() == "tuple" || type() == "objects";
  const Json& list = json_at(is_wrapped ? at("items").json_ : json_);
  if (!list.is_array()) refuse("is not a list");
  std::vector<Entry> items;
  for (const Json& item : list) items.push_back({document_, &item, "an item of " + name_});
  return items;
}

std::vector<std::string> Entry::texts() const {
  std::vector<std::string> texts;
  for (const Entry& item : items()) texts.push_back(item.text());
  return texts;
}

std::vector<Value> Entry::values() const {
  std::vector<Value> values;
  for (const Entry& item : items()) values.push_back(item.value());
  return values;
}

bool Entry::flag() const {
  const Json& json = json_at(json_);
  // A parameter is stored as the user gave it, and Python takes 0 and 1 as flags.
  if (json.is_number_unsigned() && count() <= 1) return count() == 1;
  if (!json.is_boolean()) refuse("is neither true nor false");
  return json.get<bool>();
}

std::string Entry::text() const {
  if (!is_text()) refuse("is not text");
  return json_at(json_).get_ref<const std::string&>();
}

double Entry::number() const {
  if (!json_at(json_).is_number()) refuse("is not a finite number");
  return json_at(json_).get<double>();
}

std::size_t Entry::count(std::size_t least) const {
  if (!json_at(json_).is_number_integer()) refuse("is not a whole number");
  const auto count = json_at(json_).get<std::uint64_t>();
  if (count < least || count > kMostCount) refuse("is out of range");
  return count;
}

Index Entry::index() const {
  if (!json_at(json_).is_number_integer()) refuse("is not a whole number");
  return as_index(*this, number());
}

Value Entry::value() const {
  const Json& json = json_at(json_);
  if (json.is_string()) return text();
  if (json.is_boolean()) return flag();
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return number();
  const std::string name = type() == "float" ? at("value").text() : "";
  if (name == "nan") return {};
  if (name != "inf" && name != "-inf") refuse("is neither a number nor text");
  return name == "inf" ? HUGE_VAL : -HUGE_VAL;
}

Array Entry::array(std::string_view kinds, const Shape& shape) const {
  if (type() != "array") refuse("is not an array");
  const std::string name = at("member").text();
  const auto member = document_->members.find(name);
  if (member == document_->members.end() || ++document_->n_uses[name] > kMostUses) {
    refuse("is in " + in_quotes(name) + ", which is missing or used too often");
  }
  const Array array = [&] {
    try {
      return Array(member->second);
    } catch (const std::invalid_argument& error) {
      refuse(std::string("cannot be read: ") + error.what());
    }
  }();
  if (kinds.find(array.kind()) == kinds.npos) refuse("is not an array of the right type");
  check_shape(*this, array.shape(), shape);
  return array;
}

std::vector<double> Entry::numbers(const Shape& shape) const {
  return finite_numbers_in(*this, array("fiu", shape));
}

std::vector<double> Entry::numbers_or_gaps(const Shape& shape) const {
  return numbers_in(array("fiu", shape));
}

std::vector<bool> Entry::flags() const {
  const std::vector<double> numbers = numbers_in(array("b", {kAnyLength}));
  return {numbers.begin(), numbers.end()};
}

std::vector<Index> Entry::indices() const {
  std::vector<Index> indices;
  if (type() == "array") {
    for (const double whole : numbers_in(array("iu", {kAnyLength}))) {
      indices.push_back(as_index(*this, whole));
    }
  } else {
    for (const Entry& item : items()) indices.push_back(item.index());
  }
  return indices;
}

OwnedRows Entry::matrix(std::size_t n_rows, std::size_t n_columns) const {
  OwnedRows rows;
  rows.n_columns = n_columns;
  if (type() != "csr") {
    const Array dense = array("f", {n_rows, n_columns});
    rows.n_rows = dense.shape()[0];
    rows.values = finite_numbers_in(*this, dense);
    return rows;
  }
  Shape shape;
  for (const Entry& length : at("shape").items()) shape.push_back(length.count());
  check_shape(*this, shape, {n_rows, n_columns});
  rows.n_rows = shape[0];
  rows.values = at("data").numbers({kAnyLength});
  rows.columns = positions_in<Index>(at("indices"), rows.values.size(), n_columns);
  rows.offsets = positions_in<std::int64_t>(at("indptr"), rows.n_rows + 1, rows.values.size() + 1);
  try {
    rows.view().check();
  } catch (const std::invalid_argument& error) {
    refuse(std::string("is malformed: ") + error.what());
  }
  return rows;
}

bool Fields::has(const char* key) {
  known_.insert(key);
  return object_.has(key) && !object_.at(key).is_null();
}

Entry Fields::operator[](const char* key) {
  known_.insert(key);
  return object_.at(key, "the " + owner_ + "'s " + in_quotes(key));
}

void Fields::refuse_unknown() const {
  for (const std::string& key : object_.keys()) {
    if (known_.count(key) > 0) continue;
    refuse("its " + owner_ + " has the entry " + in_quotes(key) +
           ", which this version does not know and which may change its predictions");
  }
}

WrittenObject& WrittenObject::add(const char* key, Written value) {
  keys.emplace_back(key);
  values.push_back(std::move(value));
  return *this;
}

std::string write_model_file(const Written& predictor, const Written& estimator) {
  Json document = {{"format", kFormat}, {"written_by", "pytsvm " PYTSVM_VERSION " (C++)"}};
  for (const char* key :
       {"commit", "python_only", "folding", "certificate", "source", "population"}) {
    document[key] = nullptr;
  }
  if (*built_commit() != '\0') document["commit"] = built_commit();
  Writer writer;
  document["predictor"] = writer(predictor);
  document["model"] = writer(estimator);
  writer.members[0].second = document.dump(1);
  return write_archive(writer.members);
}

}  // namespace pytsvm::model_file
