#include "pytsvm/model.hpp"

#include <cmath>
#include <stdexcept>

#include "predictor/predictor.hpp"
#include "predictor/run.hpp"
#include "runtime/require.hpp"
#include "runtime/span.hpp"

namespace pytsvm {
namespace {

constexpr const char* kNoProbabilities =
    "only a model that was fitted with probability=True, or calibrated, has probabilities";

ModelParts with_numbered_labels(Expansion planes, DecisionRule rule) {
  rule.check();
  const std::vector<Index> numbers = index_range(0, rule.n_classes);
  return {Predictor::of({std::move(planes), std::move(rule)}, {numbers.begin(), numbers.end()})};
}

const Planes& only_planes(const Predictor& predictor) {
  require(predictor.models.size() == 1, "this model does not have one set of planes");
  return predictor.models[0];
}

// Answers that ask for one part alone.
template <class T>
Answers only(T* Answers::* part, T* values) {
  Answers answers;
  answers.*part = values;
  return answers;
}

}  // namespace

Model::Model(ModelParts parts) : parts_(std::make_shared<const ModelParts>(std::move(parts))) {
  parts_->predictor.check();
}

Model::Model(Expansion planes, DecisionRule rule)
    : Model(with_numbered_labels(std::move(planes), std::move(rule))) {}

std::size_t Model::n_features() const { return parts_->predictor.columns.count; }
bool Model::takes_wider_rows() const { return parts_->predictor.columns.is_open; }
std::size_t Model::n_scores() const { return parts_->predictor.n_scores(); }
bool Model::has_probabilities() const { return parts_->predictor.has_probabilities(); }
const std::optional<Certificate>& Model::certificate() const { return parts_->certificate; }
const Expansion& Model::planes() const { return only_planes(parts_->predictor).expansion; }
const DecisionRule& Model::rule() const { return only_planes(parts_->predictor).rule; }

const std::vector<std::string>& Model::feature_names() const {
  return parts_->predictor.columns.names;
}

const std::vector<Value>& Model::labels() const {
  static const std::vector<Value> kNone;
  const Classes* classes = parts_->predictor.classes();
  return classes ? classes->labels : kNone;
}

bool Model::may_abstain() const {
  const Classes* classes = parts_->predictor.classes();
  return classes && classes->min_lead;
}

bool Model::has_interval() const {
  const Numbers* numbers = parts_->predictor.numbers();
  return numbers && numbers->interval;
}

ColumnKind Model::column_kind(std::size_t column) const {
  require(column < n_features() || takes_wider_rows(), "the model has no such column");
  return parts_->predictor.columns.kind(column);
}

double Model::encode(std::size_t column, const Value& cell) const {
  const ColumnKind kind = column_kind(column);
  if (!cell.is_text() && (kind != ColumnKind::text || std::isnan(cell.number()))) {
    return cell.number();
  }
  if (kind == ColumnKind::unused || parts_->predictor.is_constant()) return 0;
  if (kind == ColumnKind::text) return parts_->predictor.encoding->encode(column, cell.text());
  throw std::invalid_argument("column " + std::to_string(column) +
                              " takes numbers, not the text '" + cell.text() + "'");
}

EncodedRows Model::encode(const std::vector<Value>& cells) const {
  if (n_features() == 0 || cells.size() % n_features() != 0) {
    throw std::invalid_argument(std::to_string(cells.size()) + " cells are not whole rows of " +
                                std::to_string(n_features()));
  }
  EncodedRows rows{std::vector<double>(cells.size()), n_features()};
  for (std::size_t i = 0; i < cells.size(); ++i) {
    rows.values[i] = encode(i % n_features(), cells[i]);
  }
  return rows;
}

void Model::answer(const Rows& x, const Answers& answers, const Execution& execution) const {
  require(!answers.classes || !labels().empty(), "a regression has no classes");
  require(!answers.probabilities || has_probabilities(), kNoProbabilities);
  require(!answers.intervals || has_interval(), "only a certified regressor has intervals");
  run(parts_->predictor, x, answers, execution);
}

void Model::decision_function(const Rows& x, double* scores, const Execution& execution) const {
  answer(x, only(&Answers::scores, scores), execution);
}

void Model::classify(const Rows& x, Index* classes, const Execution& execution) const {
  answer(x, only(&Answers::classes, classes), execution);
}

void Model::accepts(const Rows& x, bool* accepted, const Execution& execution) const {
  answer(x, only(&Answers::accepted, accepted), execution);
}

void Model::predict_interval(const Rows& x, Interval* intervals, const Execution& execution) const {
  answer(x, only(&Answers::intervals, intervals), execution);
}

std::vector<double> Model::decision_function(const Rows& x, const Execution& execution) const {
  std::vector<double> scores(x.n_rows * n_scores());
  decision_function(x, scores.data(), execution);
  return scores;
}

std::vector<Index> Model::classify(const Rows& x, const Execution& execution) const {
  std::vector<Index> classes(x.n_rows);
  classify(x, classes.data(), execution);
  return classes;
}

std::vector<Value> Model::predict(const Rows& x, const Execution& execution) const {
  if (labels().empty()) {
    const std::vector<double> numbers = decision_function(x, execution);
    return {numbers.begin(), numbers.end()};
  }
  return gather(labels(), classify(x, execution));
}

std::vector<double> Model::predict_proba(const Rows& x, const Execution& execution) const {
  require(has_probabilities(), kNoProbabilities);
  std::vector<double> probabilities(x.n_rows * labels().size());
  answer(x, only(&Answers::probabilities, probabilities.data()), execution);
  return probabilities;
}

std::vector<bool> Model::accepts(const Rows& x, const Execution& execution) const {
  const auto accepted = std::make_unique<bool[]>(x.n_rows);
  accepts(x, accepted.get(), execution);
  return std::vector<bool>(accepted.get(), accepted.get() + x.n_rows);
}

std::vector<Interval> Model::predict_interval(const Rows& x, const Execution& execution) const {
  std::vector<Interval> intervals(x.n_rows);
  predict_interval(x, intervals.data(), execution);
  return intervals;
}

}  // namespace pytsvm
