// The table of the models that can be run, and those among them that wrap another.

#include <algorithm>
#include <map>

#include "model_file/bytes.hpp"
#include "model_file/formats_1_2/estimators.hpp"

namespace pytsvm::model_file {
namespace {

ModelParts read_model(const Entry& entry, int depth);

// The model inside another, which does not pass on its certificate, interval or abstention.
template <class Output>
ModelParts read_inner_model(const Entry& entry, int depth) {
  ModelParts model = read_model(entry, depth);
  Output* output = std::get_if<Output>(&model.predictor.output);
  if (!output) entry.refuse("is not of the kind that the estimator around it needs");
  if constexpr (std::is_same_v<Output, Classes>) {
    output->min_lead.reset();
  } else {
    output->interval.reset();
  }
  model.certificate.reset();
  return model;
}

// An outer estimator has the last word on the columns.
void take_columns(ModelParts& model, Stored& outer) {
  Columns& columns = model.predictor.columns;
  if (outer.state.has("n_features") && outer.n_features() != columns.count) {
    outer.state["n_features"].refuse("is not that of the model inside it");
  }
  if (auto names = outer.feature_names(); !names.empty()) columns.names = std::move(names);
}

ModelParts read_pipeline(Stored& stored) {
  const std::vector<Entry> steps = steps_of(stored);
  if (steps.empty()) stored.params["steps"].refuse("holds no model");
  ModelParts model = read_model(steps.back(), stored.depth);
  for (std::size_t i = steps.size() - 1; i-- > 0;) {
    prepend_transformer(model.predictor, steps[i], stored.depth);
  }
  return model;
}

ModelParts read_frozen(Stored& stored) {
  return read_model(stored.params["estimator"], stored.depth);
}

ModelParts read_threshold(Stored& stored) {
  ModelParts model = read_inner_model<Classes>(stored.params["estimator"], stored.depth);
  Classes& classes = std::get<Classes>(model.predictor.output);
  if (classes.labels.size() != 2 || classes.threshold) {
    stored.state["threshold"].refuse("is not that of a plain classifier of two classes");
  }
  classes.threshold = stored.state["threshold"].number();
  return model;
}

// The rows that the model was trained on may have lacked some of the classes.
void widen_labels(Classes& classes, std::vector<Value> labels, const Entry& source) {
  if (classes.labels.size() != classes.known.size()) {
    source.refuse("is not a classifier that was trained on all of its classes");
  }
  auto next = labels.begin();
  for (std::size_t c = 0; c < classes.labels.size(); ++c) {
    next = std::find(next, labels.end(), classes.labels[c]);
    if (next == labels.end()) source.refuse("predicts other classes");
    classes.known[c] = static_cast<Index>(next++ - labels.begin());
  }
  classes.labels = std::move(labels);
}

void read_what_is_certified(ModelParts& model, Stored& stored) {
  if (stored.state.has("pairwise") && stored.state["pairwise"].flag()) refuse_precomputed();
  take_columns(model, stored);
  model.certificate = read_certificate(stored.state["certificate"]);
  stored.state.ignore({"best_params", "search_results", "prior_indices", "training_indices"});
}

ModelParts read_certified_classifier(Stored& stored) {
  Fields& state = stored.state;
  std::vector<Value> labels = read_labels(state);
  ModelParts model;
  if (state.has("constant_class")) {
    state.ignore({"estimator_"});
    model.predictor.columns.count = stored.n_features();
    model.predictor.output = Classes{std::move(labels), {state["constant_class"].index()}};
  } else {
    model = read_inner_model<Classes>(state["estimator_"], stored.depth);
    widen_labels(std::get<Classes>(model.predictor.output), std::move(labels), state["estimator_"]);
  }
  read_what_is_certified(model, stored);
  if (state.has("min_lead")) {
    std::get<Classes>(model.predictor.output).min_lead = state["min_lead"].number();
  }
  return model;
}

ModelParts read_scaled_target(Stored& stored) {
  ModelParts model = read_inner_model<Numbers>(stored.state["regressor_"], stored.depth);
  Numbers& numbers = std::get<Numbers>(model.predictor.output);
  const Entry transformer = stored.state["transformer_"];
  if (transformer.type() != "StandardScaler") refuse_type(transformer, "the scaler of a target");
  Stored scaler(transformer, stored.depth);
  if (scaler.params["with_std"].flag()) {
    const double scale = scaler.state["scale"].numbers({1})[0];
    numbers.scale *= scale;
    numbers.centre *= scale;
  }
  if (scaler.params["with_mean"].flag()) numbers.centre += scaler.state["mean"].numbers({1})[0];
  scaler.state.ignore(
      {"n_features", "feature_names", "output", "mean", "var", "scale", "n_samples_seen"});
  scaler.state.refuse_unknown();
  take_columns(model, stored);
  stored.state.ignore({"training_dim"});
  return model;
}

ModelParts read_certified_regressor(Stored& stored) {
  ModelParts model = read_inner_model<Numbers>(stored.state["estimator_"], stored.depth);
  read_what_is_certified(model, stored);
  const double half_width = stored.state["half_width"].value().number();
  std::get<Numbers>(model.predictor.output).interval = IntervalRule{half_width};
  return model;
}

const std::map<std::string, ModelParts (*)(Stored&)>& model_readers() {
  static const std::map<std::string, ModelParts (*)(Stored&)> kReaders = {
      {"SVC", read_svc},
      {"NuSVC", read_svc},
      {"NonSymmetricSVC", read_non_symmetric},
      {"TwinSVC", read_twin_classifier},
      {"LeastSquaresTwinSVC", read_twin_classifier},
      {"GEPSVC", read_twin_classifier},
      {"OneClassSVM", read_one_class},
      {"SVR", read_regressor},
      {"NuSVR", read_regressor},
      {"TwinSVR", read_regressor},
      {"Pipeline", read_pipeline},
      {"FrozenEstimator", read_frozen},
      {"ThresholdClassifier", read_threshold},
      {"CertifiedClassifier", read_certified_classifier},
      {"TransformedTargetRegressor", read_scaled_target},
      {"CertifiedRegressor", read_certified_regressor},
  };
  return kReaders;
}

ModelParts read_model(const Entry& entry, int depth) {
  const auto reader = model_readers().find(entry.type());
  if (reader == model_readers().end()) refuse_type(entry, "a model");
  Stored stored(entry, depth);
  ModelParts model = reader->second(stored);
  stored.state.refuse_unknown();
  return model;
}

Fields fields_of(const Entry& estimator, const char* key) {
  const std::string type = estimator.type();
  const Entry object = estimator.at(key, "the " + type + "'s " + key);
  if (object.is_null()) refuse("its " + type + " is not fitted");
  return {object, type};
}

}  // namespace

Stored::Stored(const Entry& entry, int outer_depth)
    : params(fields_of(entry, "params")), state(fields_of(entry, "state")), depth(outer_depth + 1) {
  if (depth > kDeepest) refuse("its estimators are nested too deeply");
}

std::vector<std::string> Stored::feature_names() {
  std::vector<std::string> names;
  if (!state.has("feature_names")) return names;
  for (const Value& name : values_in(state["feature_names"])) names.push_back(name.text());
  if (names.size() != n_features()) state["feature_names"].refuse("is not one for each column");
  return names;
}

void refuse_type(const Entry& entry, const char* role) {
  if (entry.type().empty()) entry.refuse("is not an estimator");
  refuse("it holds a " + in_quotes(entry.type()) + ", which C++ cannot run as " + role +
         " from a file in format 1 or 2");
}

void refuse_precomputed() {
  refuse("its kernel is precomputed, which C++ cannot run from a file in format 1 or 2");
}

std::vector<Entry> steps_of(Stored& pipeline) {
  std::vector<Entry> steps;
  for (const Entry& named : pipeline.params["steps"].items()) {
    const std::vector<Entry> pair = named.items();
    if (pair.size() != 2) named.refuse("is not a name and a step");
    const Entry& step = pair[1];
    if (!step.is_null() && !(step.is_text() && step.text() == "passthrough")) steps.push_back(step);
  }
  pipeline.params.refuse_unknown();
  return steps;
}

ModelParts read_formats_1_and_2(const Entry& document) {
  return read_model(document.at("model", "the model"), 0);
}

}  // namespace pytsvm::model_file
