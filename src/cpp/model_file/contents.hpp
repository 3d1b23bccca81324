#pragma once

// From a model file's document to the parts of a Model.

#include "model_file/document.hpp"
#include "predictor/predictor.hpp"

namespace pytsvm::model_file {

// In the order of KernelType.
inline constexpr const char* kKernelNames[] = {"linear", "rbf", "poly", "sigmoid", "laplace"};
// In the order of DecisionRule::Kind.
inline constexpr const char* kRuleNames[] = {"svm", "twin", "regression"};

// Reading recurses once for each level of nesting.
inline constexpr int kDeepest = 32;

// `document` is the root of the file.
ModelParts read_format_3(const Entry& document);
ModelParts read_formats_1_and_2(const Entry& document);

// Every format holds the following in the same way.

// `fields` has the kernel, its parameters, the rows, the coefficients and the intercepts. With
// `is_open`, the result takes the rows that further_columns_step makes.
Expansion read_expansion(Fields& fields, std::size_t width, bool is_open);

ColumnKind read_kind(const Entry& kind);

// All but its sentence.
Certificate read_certificate_fields(const Entry& fields);

}  // namespace pytsvm::model_file
