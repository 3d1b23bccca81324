// The estimators that have planes of their own.

#include <algorithm>

#include "model_file/formats_1_2/estimators.hpp"
#include "model_file/formats_1_2/time_text.hpp"

namespace pytsvm::model_file {
namespace {

using Kind = DecisionRule::Kind;

ModelParts read_kernel_model(Stored& stored, DecisionRule rule, std::vector<Value> labels) {
  Fields& state = stored.state;
  if (state["kernel"].text() == "precomputed") refuse_precomputed();
  const std::size_t width = stored.n_features();
  const bool is_open = state.has("width_is_open") && state["width_is_open"].flag();
  const Expansion expansion = read_expansion(state, width, is_open);
  rule.n_planes = expansion.n_outputs();
  rule.n_classes = labels.size();
  ModelParts model{Predictor::of({expansion, rule}, std::move(labels))};
  model.predictor.columns = {width, stored.feature_names(), {}, is_open};
  if (is_open) model.predictor.steps.push_back(further_columns_step(width));
  // These record the fit. The planes above are all that predicts.
  state.ignore({"class_weight", "has_row_weights", "n_iter", "converged", "kkt_violation",
                "support", "n_support", "dual_coef", "n_training_rows", "support_vectors",
                "plane_norms", "row_positions", "multipliers", "rows_checksum"});
  return model;
}

// `rule` has the ties of format 1, which does not state them.
ModelParts read_classifier(Stored& stored, DecisionRule rule, std::vector<Value> classes) {
  if (stored.state.has("earlier_wins_boundary")) {
    rule.earlier_wins_boundary = stored.state["earlier_wins_boundary"].flag();
  }
  if (stored.state.has("tie_ranks")) rule.tie_ranks = stored.state["tie_ranks"].indices();
  return read_kernel_model(stored, std::move(rule), std::move(classes));
}

}  // namespace

std::vector<Value> values_in(const Entry& entry) {
  if (entry.type() != "array") return entry.values();
  const Array array = entry.array("biufUSMm", {kAnyLength});
  std::vector<Value> values;
  for (std::size_t i = 0; i < array.size(); ++i) {
    if (array.kind() == 'M') {
      values.emplace_back(date_text(array.integer(i), array.unit()));
    } else if (array.kind() == 'm') {
      values.emplace_back(duration_text(array.integer(i), array.unit()));
    } else {
      values.push_back(array.value(i));
    }
  }
  return values;
}

std::vector<Value> read_labels(Fields& state) {
  std::vector<Value> labels = values_in(state["classes"]);
  if (labels.size() < 2 || std::adjacent_find(labels.begin(), labels.end()) != labels.end()) {
    state["classes"].refuse("is not two or more distinct labels");
  }
  return labels;
}

ModelParts read_svc(Stored& stored) {
  Fields& params = stored.params;
  std::vector<Value> classes = read_labels(stored.state);
  DecisionRule rule;
  rule.break_ties = params.has("break_ties") && params["break_ties"].flag();
  rule.scores_pairs =
      params.has("decision_function_shape") && params["decision_function_shape"].text() == "ovo";
  rule.earlier_wins_boundary = classes.size() > 2;
  ModelParts model = read_classifier(stored, rule, std::move(classes));
  stored.state.ignore({"probA", "probB"});
  // Python also takes the text "deprecated", for false.
  if (stored.state.has("probA") && params.has("probability") && !params["probability"].is_text() &&
      params["probability"].flag()) {
    const std::vector<double> a = stored.state["probA"].numbers({kAnyLength});
    const std::vector<double> b = stored.state["probB"].numbers({a.size()});
    for (std::size_t pair = 0; pair < a.size(); ++pair) {
      model.predictor.models[0].sigmoids.push_back({a[pair], b[pair]});
    }
  }
  return model;
}

ModelParts read_non_symmetric(Stored& stored) {
  DecisionRule rule;
  rule.earlier_wins_boundary = true;
  return read_classifier(stored, rule, read_labels(stored.state));
}

ModelParts read_twin_classifier(Stored& stored) {
  Fields& state = stored.state;
  DecisionRule rule;
  rule.kind = Kind::twin;
  rule.against_rest = state["against_rest"].flag();
  rule.plane_scales = state["plane_scales"].numbers({kAnyLength});
  rule.takes_part = state["takes_part"].flags();
  rule.earlier_wins_boundary = true;
  return read_classifier(stored, rule, read_labels(state));
}

ModelParts read_one_class(Stored& stored) { return read_classifier(stored, {}, {-1, 1}); }

ModelParts read_regressor(Stored& stored) {
  DecisionRule rule;
  rule.kind = Kind::regression;
  return read_kernel_model(stored, rule, {});
}

}  // namespace pytsvm::model_file
