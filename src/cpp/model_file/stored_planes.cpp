// The estimators that have planes of their own.

#include <algorithm>
#include <iterator>

#include "kernel/layout.hpp"
#include "model_file/bytes.hpp"
#include "model_file/stored_models.hpp"

namespace pytsvm::model_file {
namespace {

using Kind = DecisionRule::Kind;

Kernel read_kernel(Fields& state) {
  const std::string name = state["kernel"].text();
  if (name == "precomputed") {
    refuse("its kernel is precomputed, so it needs the kernel values that Python was given");
  }
  const auto known = std::find(std::begin(kKernelNames), std::end(kKernelNames), name);
  if (known == std::end(kKernelNames)) refuse("its kernel " + in_quotes(name) + " is unknown");
  return {static_cast<KernelType>(known - std::begin(kKernelNames)), state["gamma"].number(),
          static_cast<int>(state["degree"].count()), state["coef0"].number()};
}

// A radial kernel subtracts the medians of a few rows from all of them, which fills in sparse rows.
// If those few were made dense and the rest empty, a small file could ask for gigabytes.
void check_fill_in(const Rows& rows, const Entry& source) {
  const std::size_t filled = Centre(rows, index_range(0, rows.n_rows)).columns.size() * rows.n_rows;
  if (filled > 64 * rows.n_stored() + (1 << 20)) source.refuse("would take too much memory");
}

ModelParts read_planes(Stored& stored, const DecisionRule& rule) {
  Fields& state = stored.state;
  rule.check();
  const Kernel kernel = read_kernel(state);
  const std::vector<double> intercept = state["intercept"].numbers({rule.n_planes});
  const bool holds_weights = kernel.type == KernelType::linear && !state.has("coef");
  const OwnedRows rows =
      state["rows"].matrix(holds_weights ? rule.n_planes : kAnyLength, stored.n_features());
  const OwnedRows coef = holds_weights ? OwnedRows::identity(rule.n_planes)
                                       : state["coef"].matrix(rows.n_rows, rule.n_planes);
  if (kernel.is_radial()) check_fill_in(rows.view(), state["rows"]);
  ModelParts model({kernel, rows.view(), coef.view(), intercept.data()}, rule);
  model.feature_names = stored.feature_names();
  // These record the fit. The planes above are all that predicts.
  state.ignore({"class_weight", "has_row_weights", "n_iter", "converged", "kkt_violation",
                "support", "n_support", "dual_coef", "n_training_rows", "support_vectors",
                "plane_norms", "row_positions", "multipliers", "rows_checksum"});
  // Python then takes wider rows too. Here they are refused.
  state.ignore({"width_is_open"});
  return model;
}

// `rule` has the ties of format 1, which does not state them.
ModelParts read_classifier(Stored& stored, DecisionRule rule, std::vector<Value> classes) {
  if (stored.state.has("earlier_wins_boundary")) {
    rule.earlier_wins_boundary = stored.state["earlier_wins_boundary"].flag();
  }
  if (stored.state.has("tie_ranks")) {
    const Array ranks = stored.state["tie_ranks"].array("iu", {rule.n_classes});
    for (std::size_t c = 0; c < rule.n_classes; ++c) {
      rule.tie_ranks.push_back(static_cast<Index>(ranks.integer(c)));
    }
  }
  ModelParts model = read_planes(stored, rule);
  model.labels = std::move(classes);
  return model;
}

DecisionRule one_plane_for_each_pair(std::size_t n_classes) {
  DecisionRule rule;
  rule.n_classes = n_classes;
  rule.n_planes = n_classes * (n_classes - 1) / 2;
  return rule;
}

ModelParts read_regressor(Stored& stored, std::size_t n_planes) {
  DecisionRule rule;
  rule.kind = Kind::regression;
  rule.n_classes = 0;
  rule.n_planes = n_planes;
  return read_planes(stored, rule);
}

}  // namespace

std::vector<Value> read_classes(Fields& state) {
  std::vector<Value> classes = state["classes"].values();
  if (classes.size() < 2 || std::adjacent_find(classes.begin(), classes.end()) != classes.end()) {
    state["classes"].refuse("is not two or more distinct labels");
  }
  return classes;
}

ModelParts read_svc(Stored& stored) {
  Fields& params = stored.params;
  std::vector<Value> classes = read_classes(stored.state);
  DecisionRule rule = one_plane_for_each_pair(classes.size());
  rule.break_ties = params.has("break_ties") && params["break_ties"].flag();
  rule.scores_pairs =
      params.has("decision_function_shape") && params["decision_function_shape"].text() == "ovo";
  rule.earlier_wins_boundary = classes.size() > 2;
  ModelParts model = read_classifier(stored, rule, std::move(classes));
  stored.state.ignore({"probA", "probB"});
  // Python also takes the text "deprecated", for false.
  if (stored.state.has("probA") && params.has("probability") && !params["probability"].is_text() &&
      params["probability"].flag()) {
    const std::vector<double> a = stored.state["probA"].numbers({rule.n_planes});
    const std::vector<double> b = stored.state["probB"].numbers({rule.n_planes});
    for (std::size_t pair = 0; pair < a.size(); ++pair)
      model.sigmoids.push_back({a[pair], b[pair]});
  }
  return model;
}

ModelParts read_non_symmetric(Stored& stored) {
  std::vector<Value> classes = read_classes(stored.state);
  DecisionRule rule = one_plane_for_each_pair(classes.size());
  rule.earlier_wins_boundary = true;
  return read_classifier(stored, rule, std::move(classes));
}

ModelParts read_twin_classifier(Stored& stored) {
  Fields& state = stored.state;
  std::vector<Value> classes = read_classes(state);
  DecisionRule rule;
  rule.kind = Kind::twin;
  rule.n_classes = classes.size();
  rule.against_rest = state["against_rest"].flag();
  rule.n_planes = rule.n_classes * (rule.against_rest ? 2 : rule.n_classes - 1);
  rule.plane_scales = state["plane_scales"].numbers({rule.n_planes});
  const Array takes_part = state["takes_part"].array("b", {rule.n_classes});
  for (std::size_t c = 0; c < rule.n_classes; ++c)
    rule.takes_part.push_back(takes_part.integer(c) != 0);
  rule.earlier_wins_boundary = true;
  return read_classifier(stored, rule, std::move(classes));
}

ModelParts read_one_class(Stored& stored) {
  return read_classifier(stored, one_plane_for_each_pair(2), {-1, 1});
}

ModelParts read_svr(Stored& stored) { return read_regressor(stored, 1); }
ModelParts read_twin_regressor(Stored& stored) { return read_regressor(stored, 2); }

}  // namespace pytsvm::model_file
