#pragma once

// From the estimators in a model file to the parts of a Model.
// docs/reference/model-formats-1-2.md lists their states.

#include <memory>
#include <string>
#include <vector>

#include "model_file/document.hpp"
#include "models/model_parts.hpp"

namespace pytsvm::model_file {

// In the order of KernelType.
inline constexpr const char* kKernelNames[] = {"linear", "rbf", "poly", "sigmoid", "laplace"};

// One estimator in the file, while it is being read.
struct Stored {
  Stored(const Entry& entry, int outer_depth);

  std::size_t n_features() { return state["n_features"].count(1); }
  std::vector<std::string> feature_names();

  Fields params;
  Fields state;
  int depth;  // how many estimators it lies within
};

ModelParts read_model(const Entry& entry, int depth = 0);

// Puts a transformer, or a Pipeline of them, in front of the model.
void prepend_step(ModelParts& model, const Entry& entry, int depth);

// The steps of a Pipeline, without those that do nothing.
std::vector<Entry> steps_of(Stored& pipeline);

[[noreturn]] void refuse_type(const Entry& entry, const char* role);

// The estimators that have planes of their own.
ModelParts read_svc(Stored& stored);
ModelParts read_non_symmetric(Stored& stored);
ModelParts read_twin_classifier(Stored& stored);
ModelParts read_one_class(Stored& stored);
ModelParts read_svr(Stored& stored);
ModelParts read_twin_regressor(Stored& stored);

std::vector<Value> read_classes(Fields& state);
Certificate read_certificate(const Entry& entry);

}  // namespace pytsvm::model_file
