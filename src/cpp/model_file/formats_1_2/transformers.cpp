// The table of the transformers that can be run, and how each is read.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "model_file/bytes.hpp"
#include "model_file/formats_1_2/estimators.hpp"
#include "predictor/utf8.hpp"
#include "runtime/span.hpp"

namespace pytsvm::model_file {
namespace {

constexpr double kGap = std::numeric_limits<double>::quiet_NaN();

struct Transformer {
  Steps steps;
  std::vector<ColumnKind> kinds = {};
  std::shared_ptr<const Encoding> encoding = {};
};

Transformer read_standard_scaler(Stored& stored) {
  const std::size_t width = stored.n_features();
  Affine parts;
  if (stored.params["with_mean"].flag())
    parts.subtract = stored.state["mean"].numbers_or_gaps({width});
  if (stored.params["with_std"].flag())
    parts.divide = stored.state["scale"].numbers_or_gaps({width});
  stored.state.ignore({"mean", "var", "scale", "n_samples_seen"});
  return {{affine_step(width, std::move(parts))}};
}

Transformer read_min_max_scaler(Stored& stored) {
  const std::size_t width = stored.n_features();
  Affine parts;
  parts.multiply = stored.state["scale"].numbers_or_gaps({width});
  parts.add = stored.state["min"].numbers_or_gaps({width});
  Steps steps{affine_step(width, std::move(parts))};
  const Entry range = stored.params["feature_range"];
  const std::vector<Value> ends = values_in(range);
  if (ends.size() != 2 || !(ends[0].number() < ends[1].number())) range.refuse("is no range");
  if (stored.params["clip"].flag()) {
    steps.push_back(clip_step(width, ends[0].number(), ends[1].number()));
  }
  stored.state.ignore({"data_min", "data_max", "data_range", "n_samples_seen"});
  return {std::move(steps)};
}

// scikit-learn casts a statistic to the type of the rows that it was fitted on.
double as_filled(double statistic, const Entry& type) {
  const std::string name = type.text();
  if (name == "float64") return statistic;
  if (name == "float32" && std::abs(statistic) <= std::numeric_limits<float>::max()) {
    return static_cast<float>(statistic);
  }
  if (name.rfind("int", 0) == 0 || name.rfind("uint", 0) == 0) return std::trunc(statistic);
  type.refuse("is " + in_quotes(name) + ", which C++ cannot fill in");
}

Transformer read_imputer(Stored& stored) {
  Fields& state = stored.state;
  const std::size_t width = stored.n_features();
  if (state["fit_dtype"].text() == "object") {
    refuse("its SimpleImputer was fitted on Python objects, which C++ cannot run");
  }
  std::vector<double> fills = state["statistics"].numbers_or_gaps({width});
  const bool keeps_empty = stored.params["keep_empty_features"].flag();
  std::vector<Index> kept;
  for (std::size_t j = 0; j < width; ++j) {
    if (keeps_empty || !std::isnan(fills[j])) kept.push_back(static_cast<Index>(j));
    if (!std::isnan(fills[j])) fills[j] = as_filled(fills[j], state["fill_dtype"]);
  }
  const Entry gap = stored.params["missing_values"];
  if (gap.is_text()) gap.refuse("is text");
  const double marker = gap.value().number();
  std::vector<Steps> branches{{fill_step(marker, std::move(fills)), select_step(width, kept)}};
  if (stored.params["add_indicator"].flag()) {
    branches.push_back(
        {gaps_step(width, marker), select_step(width, state["indicated"].indices())});
  }
  stored.params.ignore({"strategy", "fill_value"});
  state.ignore({"fill_dtype", "indicated"});
  return {{branches_step(width, std::move(branches))}};
}

// scikit-learn takes the root in the precision of the variance, and keeps it above that epsilon.
template <class Real>
double whitening_divisor(double variance) {
  return std::max(std::sqrt(static_cast<Real>(variance)), std::numeric_limits<Real>::epsilon());
}

Transformer read_pca(Stored& stored) {
  Fields& state = stored.state;
  const std::size_t width = stored.n_features();
  Steps steps{project_step(width, state["components"].numbers({kAnyLength, width}),
                           state["projected_mean"].numbers({kAnyLength}))};
  if (stored.params["whiten"].flag()) {
    const Array variances = state["explained_variance"].array("f", {steps[0].n_outputs});
    const auto divisor =
        variances.item_size() == 4 ? whitening_divisor<float> : whitening_divisor<double>;
    Affine parts;
    for (std::size_t c = 0; c < variances.size(); ++c) {
      parts.divide.push_back(divisor(variances.number(c)));
    }
    steps.push_back(affine_step(variances.size(), std::move(parts)));
  }
  stored.params.ignore({"n_components", "svd_solver", "tol", "iterated_power", "n_oversamples",
                        "power_iteration_normalizer", "random_state"});
  state.ignore({"mean", "explained_variance", "explained_variance_ratio", "singular_values",
                "noise_variance", "n_samples", "layout"});
  return {std::move(steps)};
}

// Of several categories with one key, the last is matched. The empty text is the gap.
Indicators indicators_of(std::size_t column, const std::vector<std::string>& categories) {
  constexpr std::size_t kLongestKey = 500;
  Indicators block{column, categories.size()};
  std::optional<Index> of_empty_text;
  for (const Index position : index_range(0, categories.size())) {
    const std::string& category = categories[position];
    const std::string key = common_folding()->key(category);
    if (key.empty()) block.gap = position;
    if (category.empty()) of_empty_text = position;
    block.categories.emplace_back(category);
    block.positions.push_back(position);
    if (from_utf8(key).size() > kLongestKey) continue;
    block.keys.push_back(key);
    block.key_positions.push_back(position);
  }
  block.gap = of_empty_text.value_or(block.gap);
  return block;
}

// The columns that are not text, then the indicators.
std::shared_ptr<const Encoding> read_table_encoding(const Columns& columns, const Entry& stored) {
  std::vector<std::vector<std::string>> categories;
  for (const Entry& column : stored.items()) categories.push_back(column.texts());
  std::vector<Index> numbers;
  std::vector<Indicators> blocks;
  for (std::size_t j = 0; j < columns.kinds.size(); ++j) {
    if (columns.kinds[j] != ColumnKind::text) {
      numbers.push_back(static_cast<Index>(j));
    } else if (blocks.size() < categories.size()) {
      blocks.push_back(indicators_of(j, categories[blocks.size()]));
    }
  }
  if (blocks.size() != categories.size() || numbers.size() + blocks.size() != columns.count) {
    refuse("the TableEncoder's columns and categories do not agree");
  }
  // With nothing to encode there is one column of zeros.
  const auto is_empty = [](const Indicators& block) { return block.width == 0; };
  if (numbers.empty() && std::all_of(blocks.begin(), blocks.end(), is_empty)) blocks[0].width = 1;
  auto encoding = std::make_shared<Encoding>(columns, numbers, blocks, common_folding());
  for (std::size_t b = 0; b < blocks.size(); ++b) {
    encoding->codes(blocks[b].column).check_other = guard_of_common_folding(categories[b]);
  }
  return encoding;
}

Transformer read_table_encoder(Stored& stored) {
  Fields& state = stored.state;
  stored.params.ignore({"source"});
  Transformer encoder;
  std::size_t width = stored.n_features();
  std::size_t n_numbers = width;
  state.ignore({"categories"});
  if (state.has("kinds")) {
    for (const Entry& kind : state["kinds"].items()) encoder.kinds.push_back(read_kind(kind));
    encoder.encoding = read_table_encoding({width, {}, encoder.kinds}, state["categories"]);
    encoder.steps.push_back(Encoding::step(encoder.encoding));
    n_numbers -= std::count(encoder.kinds.begin(), encoder.kinds.end(), ColumnKind::text);
    width = encoder.steps[0].n_outputs;
  }
  Affine parts;
  parts.divide = state["scale"].numbers({n_numbers});
  if (std::any_of(parts.divide.begin(), parts.divide.end(),
                  [](double each) { return each <= 0; })) {
    state["scale"].refuse("is not positive");
  }
  parts.subtract = state["center"].numbers({kAnyLength});
  std::vector<double> fills = state["fill"].numbers({parts.subtract.size()});
  // A wide sparse matrix has no centres and no fills.
  if (!fills.empty() && fills.size() != n_numbers) state["center"].refuse("has the wrong length");
  // The indicators stay as they are.
  fills.resize(width, 0.0);
  parts.subtract.resize(width, 0.0);
  parts.divide.resize(width, 1.0);
  encoder.steps.push_back(fill_step(kGap, std::move(fills)));
  encoder.steps.push_back(affine_step(width, std::move(parts)));
  return encoder;
}

const std::map<std::string, Transformer (*)(Stored&)>& step_readers() {
  static const std::map<std::string, Transformer (*)(Stored&)> kReaders = {
      {"StandardScaler", read_standard_scaler}, {"MinMaxScaler", read_min_max_scaler},
      {"SimpleImputer", read_imputer},          {"PCA", read_pca},
      {"TableEncoder", read_table_encoder},
  };
  return kReaders;
}

void prepend(Predictor& predictor, Transformer transformer, const std::string& type) {
  const Columns& next = predictor.columns;
  const std::size_t n_outputs = transformer.steps.back().n_outputs;
  if (n_outputs != next.count) {
    refuse("its " + type + " gives " + std::to_string(n_outputs) +
           " columns, but the next step takes " + std::to_string(next.count));
  }
  const auto is_number = [](ColumnKind kind) { return kind == ColumnKind::number; };
  if (!std::all_of(next.kinds.begin(), next.kinds.end(), is_number)) {
    refuse("its " + type + " comes before a TableEncoder of text or dates, which C++ cannot run");
  }
  predictor.columns = {transformer.steps[0].n_inputs, {}, std::move(transformer.kinds)};
  predictor.encoding = transformer.encoding;
  predictor.steps.insert(predictor.steps.begin(),
                         std::make_move_iterator(transformer.steps.begin()),
                         std::make_move_iterator(transformer.steps.end()));
}

}  // namespace

void prepend_transformer(Predictor& predictor, const Entry& entry, int depth) {
  const std::string type = entry.type();
  const auto reader = step_readers().find(type);
  if (reader == step_readers().end() && type != "Pipeline" && type != "FrozenEstimator") {
    refuse_type(entry, "a step before the model");
  }
  Stored stored(entry, depth);
  if (reader != step_readers().end()) {
    prepend(predictor, reader->second(stored), type);
    predictor.columns.names = stored.feature_names();
  } else {
    const auto inner =
        type == "Pipeline" ? steps_of(stored) : std::vector{stored.params["estimator"]};
    for (std::size_t i = inner.size(); i-- > 0;) {
      prepend_transformer(predictor, inner[i], stored.depth);
    }
  }
  // A transformer's parameters can change what it does after it was fitted.
  stored.params.ignore({"copy"});
  stored.params.refuse_unknown();
  stored.state.ignore({"output"});
  stored.state.refuse_unknown();
}

}  // namespace pytsvm::model_file
