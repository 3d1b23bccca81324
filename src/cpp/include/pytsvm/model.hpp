#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pytsvm/decision_rule.hpp"
#include "pytsvm/expansion.hpp"
#include "pytsvm/rows.hpp"
#include "pytsvm/settings.hpp"
#include "pytsvm/value.hpp"

namespace pytsvm {

// What was proved of a model. The fields are those of Python's Certificate.
struct Certificate {
  std::string sentence;  // the guarantee in plain words, with any warning that belongs beside it
  std::vector<std::string> assumptions;
  std::string method;
  double risk_bound = 1;
  double delta = 1;
};

enum class ColumnKind {
  number,
  date,    // given as days since 1970-01-01 00:00 UTC, with the time of day as a fraction
  text,    // given through Model::encode
  unused,  // it may hold anything, and changes no answer
};

// Dense rows that Model::encode made. They can be passed wherever Rows can.
struct EncodedRows {
  std::vector<double> values;
  std::size_t n_columns = 1;

  operator Rows() const { return Rows::dense(values.data(), values.size() / n_columns, n_columns); }
};

struct Interval {
  double low;
  double high;
};

// Where Model::answer writes, for each row in turn. It skips a part that is null.
struct Answers {
  double* scores = nullptr;         // as decision_function
  Index* classes = nullptr;         // as classify
  double* probabilities = nullptr;  // as predict_proba
  bool* accepted = nullptr;         // as accepts
  Interval* intervals = nullptr;    // as predict_interval
};

struct ModelParts;

// A fitted model: any steps that prepare a row, the planes, and the rule that reads their values.
// It owns its data, never changes, is cheap to copy, and may be used from several threads at once.
//
// Its rows may hold NaN for a gap, if a step fills it. Bad input throws std::invalid_argument.
// On one dense row, the functions that write to a pointer allocate only in a thread's first call,
// and in the first that reaches each cell.
class Model {
 public:
  // A model with no steps, whose labels are 0, 1, 2, ...
  Model(Expansion planes, DecisionRule rule);
  // For the library's own use.
  explicit Model(ModelParts parts);

  // Reads what pytsvm.save, a command's --save or save() wrote. Throws std::invalid_argument for a
  // file that is damaged or holds something that only Python can run, and
  // std::filesystem::filesystem_error for one that cannot be read.
  static Model load(const std::filesystem::path& path);
  static Model from_bytes(std::string_view bytes);

  // Writes a model that was loaded or trained. If this fails, an older file of that name is kept.
  void save(const std::filesystem::path& path) const;
  std::string to_bytes() const;

  // The columns of a row. There are no names unless the model was fitted on a table that had them.
  std::size_t n_features() const;
  const std::vector<std::string>& feature_names() const;
  ColumnKind column_kind(std::size_t column) const;
  // Whether a row may have further columns, as for a model that came from LIBSVM.
  bool takes_wider_rows() const;

  // The number that stands for a cell in a row. For a column of text it is a code that only this
  // model and column understand. No other number but NaN, the gap, is accepted there.
  double encode(std::size_t column, const Value& cell) const;
  // The same for one or more whole rows, row-major.
  EncodedRows encode(const std::vector<Value>& cells) const;

  // Python's `classes_`. A one-class model has −1, for an outlier, and 1. A regressor has none.
  const std::vector<Value>& labels() const;
  const std::optional<Certificate>& certificate() const;

  // n_scores() scores for each row, row-major. A regressor's one score is its prediction.
  std::size_t n_scores() const;
  std::vector<double> decision_function(const Rows& x, const Execution& execution = {}) const;
  void decision_function(const Rows& x, double* scores, const Execution& execution = {}) const;

  // Each row's label, or for a regressor its number. This is the function that is certified.
  std::vector<Value> predict(const Rows& x, const Execution& execution = {}) const;

  // The position of each row's label in labels().
  std::vector<Index> classify(const Rows& x, const Execution& execution = {}) const;
  void classify(const Rows& x, Index* classes, const Execution& execution = {}) const;

  // A probability for each row and label, row-major. No certificate says anything about them.
  bool has_probabilities() const;
  std::vector<double> predict_proba(const Rows& x, const Execution& execution = {}) const;

  // False for each row on which the model abstains. `predict` labels those too.
  bool may_abstain() const;
  std::vector<bool> accepts(const Rows& x, const Execution& execution = {}) const;
  void accepts(const Rows& x, bool* accepted, const Execution& execution = {}) const;

  // A certified regressor's interval for each row.
  bool has_interval() const;
  std::vector<Interval> predict_interval(const Rows& x, const Execution& execution = {}) const;
  void predict_interval(const Rows& x, Interval* intervals, const Execution& execution = {}) const;

  // Any of the above at once, for the cost of one.
  void answer(const Rows& x, const Answers& answers, const Execution& execution = {}) const;

  // The bare model, which knows nothing of the steps before it or of a moved threshold. They throw
  // for a model that has several cells, is calibrated, or is a constant.
  const Expansion& planes() const;
  const DecisionRule& rule() const;

 private:
  std::shared_ptr<const ModelParts> parts_;
};

}  // namespace pytsvm
