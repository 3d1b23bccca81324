#pragma once

// Formats 1 and 2 hold Python's estimators and no predictor. This folder lowers them to one, and is
// the only reader that knows their names. The formats are closed, so nothing new is added here.

#include <optional>
#include <string>
#include <vector>

#include "model_file/contents.hpp"

namespace pytsvm::model_file {

// One estimator in the file, while it is being read.
struct Stored {
  Stored(const Entry& entry, int outer_depth);

  std::size_t n_features() { return state["n_features"].count(1); }
  std::vector<std::string> feature_names();

  Fields params;
  Fields state;
  int depth;  // how many estimators it lies within
};

// Puts a transformer, or a Pipeline of them, in front of the predictor.
void prepend_transformer(Predictor& predictor, const Entry& entry, int depth);

// The steps of a Pipeline, without those that do nothing.
std::vector<Entry> steps_of(Stored& pipeline);

[[noreturn]] void refuse_type(const Entry& entry, const char* role);
[[noreturn]] void refuse_precomputed();

// The estimators that have planes of their own.
ModelParts read_svc(Stored& stored);
ModelParts read_non_symmetric(Stored& stored);
ModelParts read_twin_classifier(Stored& stored);
ModelParts read_one_class(Stored& stored);
ModelParts read_regressor(Stored& stored);

// Of a list, or of an array of any kind. A time becomes the text that NumPy prints.
std::vector<Value> values_in(const Entry& entry);
std::vector<Value> read_labels(Fields& state);
Certificate read_certificate(const Entry& entry);

// These files have no folding. This one knows the common Latin, Greek and Cyrillic letters.
std::shared_ptr<const Folding> common_folding();
// Refuses a text that matches none of the categories, if a whole folding might have matched it.
std::function<void(const std::string&)> guard_of_common_folding(
    const std::vector<std::string>& categories);

}  // namespace pytsvm::model_file
