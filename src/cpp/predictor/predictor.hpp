#pragma once

// The function that a fitted model computes, as plain data:
//
//     row ─ steps ─ router ─ one of the models ─ output
//
// docs/reference/model-format.md explains each part.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cells/router.hpp"
#include "models/probability.hpp"
#include "predictor/encoding.hpp"
#include "predictor/steps.hpp"
#include "pytsvm/model.hpp"

namespace pytsvm {

struct Predictor;

struct Planes {
  Expansion expansion;
  DecisionRule rule;
  std::vector<Sigmoid> sigmoids = {};  // for each pair of classes, if it has probabilities
};

// The mean of the probabilities that curves make of other predictors' scores.
struct Calibration {
  enum class Method { sigmoid, isotonic, temperature };
  struct Member {
    std::shared_ptr<const Predictor> predictor;
    std::vector<Index> classes;  // the known class whose probability each curve gives
    // Each is a and b; or knots and then as many values; or, alone, the factor β.
    std::vector<std::vector<double>> curves;
  };

  Method method;
  std::vector<Member> members;
};

struct Classes {
  std::vector<Value> labels;
  // The place in `labels` of each class that was trained on. If there is just one, the predictor is
  // a constant: it has no model, and reads no cell.
  std::vector<Index> known;
  std::optional<Calibration> calibration = {};  // in place of models
  // For two known classes: this is taken from the score, and the later class wins from 0 up.
  std::optional<double> threshold = {};
  // A row is accepted if its best score is this far ahead of the second.
  std::optional<double> min_lead = {};

  // All of them known.
  static Classes of(std::vector<Value> labels);
};

// The half-width is `factor`, or with a spread, factor·(max(its prediction, 0) + floor).
struct IntervalRule {
  double factor = 0;
  std::shared_ptr<const Predictor> spread = {};
  double floor = 0;
  bool of_logarithm = false;          // whether the half-width applies before the exponential
  std::optional<double> lowest = {};  // both ends are raised to it
};

// The prediction is score·scale + centre, or the exponential of that.
struct Numbers {
  double scale = 1;
  double centre = 0;
  bool is_exponential = false;
  std::optional<IntervalRule> interval = {};
};

struct Predictor {
  Columns columns;
  // That of the first step, which gives texts their codes. Only a predictor with text needs it.
  std::shared_ptr<const Encoding> encoding;
  Steps steps;
  std::optional<Router> router;
  std::vector<Planes> models;  // one, or one for each of the router's cells
  std::variant<Classes, Numbers> output;

  // One model with no steps. A regression has no labels.
  static Predictor of(Planes planes, std::vector<Value> labels);

  // Throws std::invalid_argument unless the parts fit each other.
  void check() const;

  // Each is null if the output is of the other kind.
  const Classes* classes() const { return std::get_if<Classes>(&output); }
  const Numbers* numbers() const { return std::get_if<Numbers>(&output); }

  bool is_constant() const { return classes() && classes()->known.size() == 1; }
  // Whether the scores are one for each pair of three or more classes.
  bool scores_pairs() const;
  std::size_t n_scores() const;
  bool has_probabilities() const;
};

struct ModelParts {
  Predictor predictor;
  std::optional<Certificate> certificate = {};
  // The bytes of its model file, if it has one.
  std::function<std::string()> file = {};
};

}  // namespace pytsvm
