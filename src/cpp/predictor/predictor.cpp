#include "predictor/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/require.hpp"
#include "runtime/span.hpp"

namespace pytsvm {
namespace {

bool has_text(const Columns& columns) {
  return std::count(columns.kinds.begin(), columns.kinds.end(), ColumnKind::text) > 0;
}

void check_columns(const Predictor& predictor) {
  const auto& [count, names, kinds, is_open] = predictor.columns;
  require(names.empty() || names.size() == count, "there is not one name for each column");
  require(kinds.empty() || kinds.size() == count, "there is not one kind for each column");
  require(!has_text(predictor.columns) || predictor.encoding || predictor.is_constant(),
          "a column holds text, and no step encodes it");
}

void check_models(const Predictor& predictor, std::size_t width, std::size_t n_classes) {
  const std::vector<Planes>& models = predictor.models;
  require(models.size() == (predictor.router ? predictor.router->n_cells() : 1) && !models.empty(),
          "there must be one model, or one for each centre");
  require(!predictor.router || predictor.router->n_columns() == width,
          "the steps do not give the columns that the centres have");
  for (const auto& [expansion, rule, sigmoids] : models) {
    rule.check();
    require(rule.n_planes == expansion.n_outputs(), "the rule is for another number of planes");
    require(expansion.n_features() == width,
            "the steps do not give the columns that a model takes");
    require(rule.n_classes == n_classes, "a model does not have the classes of the output");
    require(rule.n_planes == models[0].rule.n_planes &&
                rule.scores_pairs == models[0].rule.scores_pairs &&
                sigmoids.size() == models[0].sigmoids.size(),
            "the models of the cells are not of one kind");
    require(sigmoids.empty() ||
                (rule.kind == DecisionRule::Kind::svm && sigmoids.size() == rule.n_planes),
            "only an SVM has sigmoids, one for each plane");
  }
}

void check_inner(const Predictor& inner, std::size_t width) {
  inner.check();
  require(inner.columns.count == width && !has_text(inner.columns),
          "a predictor inside another does not take the rows that the steps leave");
}

void check_curve(Calibration::Method method, const std::vector<double>& curve) {
  if (method == Calibration::Method::isotonic) {
    const auto last_knot = curve.begin() + static_cast<std::ptrdiff_t>(curve.size() / 2);
    require(!curve.empty() && curve.size() % 2 == 0 &&
                std::adjacent_find(curve.begin(), last_knot, std::greater_equal<>()) == last_knot,
            "an isotonic curve needs rising knots, each with a value");
  } else {
    require(curve.size() == (method == Calibration::Method::sigmoid ? 2 : 1),
            "a calibration's curve has the wrong number of parameters");
  }
}

void check_calibration(const Calibration& calibration, std::size_t width, std::size_t n_classes) {
  require(!calibration.members.empty(), "a calibration has no members");
  for (const auto& [predictor, classes, curves] : calibration.members) {
    check_inner(*predictor, width);
    for (const std::vector<double>& curve : curves) check_curve(calibration.method, curve);
    if (calibration.method == Calibration::Method::temperature) {
      require(curves.size() == 1 && predictor->n_scores() == (n_classes == 2 ? 1 : n_classes),
              "a temperature needs a score for each class");
      continue;
    }
    require(curves.size() == classes.size() && curves.size() <= predictor->n_scores(),
            "each curve needs a score and a class");
    for (const Index c : classes) {
      require(static_cast<std::size_t>(c) < n_classes, "a curve's class is out of range");
    }
  }
}

void check_classes(const Predictor& predictor, const Classes& classes, std::size_t width) {
  const std::vector<Index>& known = classes.known;
  require(!known.empty() && known[0] >= 0 &&
              static_cast<std::size_t>(known.back()) < classes.labels.size() &&
              std::adjacent_find(known.begin(), known.end(), std::greater_equal<>()) == known.end(),
          "the known classes are not rising places among the labels");
  require(!classes.threshold || known.size() == 2, "only two classes have a threshold");
  if (!predictor.is_constant() && !classes.calibration) {
    return check_models(predictor, width, known.size());
  }
  require(predictor.models.empty() && !predictor.router,
          "a constant or a calibration takes the place of the models");
  if (classes.calibration) {
    require(!predictor.is_constant(), "a calibration needs two classes");
    check_calibration(*classes.calibration, width, known.size());
  }
}

void check_numbers(const Predictor& predictor, const Numbers& numbers, std::size_t width) {
  check_models(predictor, width, 0);
  if (!numbers.interval) return;
  const IntervalRule& interval = *numbers.interval;
  require(interval.factor >= 0 && interval.floor >= 0, "an interval's width is out of range");
  require(numbers.is_exponential || !interval.of_logarithm,
          "an interval is of the logarithm, but the model is not");
  if (interval.spread) {
    check_inner(*interval.spread, width);
    require(interval.spread->numbers(), "an interval's spread is not a regression");
  }
}

}  // namespace

Classes Classes::of(std::vector<Value> labels) {
  std::vector<Index> all = index_range(0, labels.size());
  return {std::move(labels), std::move(all)};
}

Predictor Predictor::of(Planes planes, std::vector<Value> labels) {
  Predictor predictor;
  predictor.columns.count = planes.expansion.n_features();
  predictor.models.push_back(std::move(planes));
  if (labels.empty()) {
    predictor.output = Numbers();
  } else {
    predictor.output = Classes::of(std::move(labels));
  }
  return predictor;
}

void Predictor::check() const {
  check_columns(*this);
  const std::size_t width = width_after(steps, columns.count);
  if (classes()) {
    check_classes(*this, *classes(), width);
  } else {
    check_numbers(*this, *numbers(), width);
  }
}

bool Predictor::scores_pairs() const {
  return !models.empty() && models[0].rule.scores_pairs && models[0].rule.n_classes > 2;
}

std::size_t Predictor::n_scores() const {
  if (numbers() || classes()->labels.size() <= 2) return 1;
  return scores_pairs() ? models[0].rule.n_planes : classes()->labels.size();
}

bool Predictor::has_probabilities() const {
  if (classes() && classes()->calibration) return true;
  return !models.empty() && !models[0].sigmoids.empty();
}

}  // namespace pytsvm
