#pragma once

// What the property test of damaged files and the fuzzer share.

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "model_file/archive.hpp"
#include "model_file/checksums.hpp"
#include "pytsvm/model.hpp"

namespace pytsvm::test {

using NamedMembers = std::vector<std::pair<std::string, std::string>>;

// The document comes first.
inline NamedMembers members_of(std::string_view file) {
  NamedMembers members;
  for (const auto& [name, content] : model_file::read_members(file)) {
    members.emplace(name == model_file::kDocumentName ? members.begin() : members.end(), name,
                    content);
  }
  return members;
}

inline std::string with_good_checksum(std::string file) {
  if (file.size() < 64) return file;
  file.resize(file.size() - 64);
  return file + model_file::sha256(file);
}

inline EncodedRows rows_for(const Model& model, std::size_t n_rows) {
  std::vector<Value> cells;
  for (std::size_t i = 0; i < n_rows * model.n_features(); ++i) {
    const bool is_text = model.column_kind(i % model.n_features()) == ColumnKind::text;
    cells.push_back(is_text ? Value(i % 2 ? "Own" : "\xc3\x89") : Value(std::sin(i)));
  }
  return model.encode(cells);
}

// Does all that a program can do with a model. A damaged one may still refuse rows.
inline void use(const Model& model) {
  // A sparse model may claim any width at no cost. It is the caller who would allocate such a row.
  if (model.n_features() == 0 || model.n_features() > 10000) return;
  for (const Value& label : model.labels()) label.text();
  EncodedRows encoded;
  try {
    encoded = rows_for(model, 3);
  } catch (const std::invalid_argument&) {
    return;
  }
  const Rows rows = encoded;
  const std::int64_t offsets[] = {0, 1, 1};
  const Index column = 0;
  const Rows sparse = Rows::sparse(rows.values, offsets, &column, 2, model.n_features());
  for (const Rows& x : {rows, rows.slice(0, 1), sparse}) {
    try {
      model.decision_function(x);
      model.accepts(x);
      if (model.has_interval()) model.predict_interval(x);
      if (model.has_probabilities()) model.predict_proba(x);
      model.predict(x);
    } catch (const std::invalid_argument&) {
    }
  }
}

// The fault that loading names, or nothing if the model loads.
inline std::string fault_of(std::string_view file) {
  std::optional<Model> model;
  try {
    model = Model::from_bytes(file);
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  use(*model);
  return "";
}

}  // namespace pytsvm::test
