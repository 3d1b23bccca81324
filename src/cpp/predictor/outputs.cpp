// From the values of the planes to labels and numbers.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/piecewise_linear.hpp"
#include "predictor/run.hpp"

namespace pytsvm {
namespace {

// Python keeps the scores that it compares with a threshold or a lead within this size.
constexpr double kLargestScore = 1e300;

// What is said of a batch's rows in terms of the known classes. A part is null if it is not needed.
struct Verdicts {
  std::size_t n_classes;
  std::size_t n_scores;
  double* scores = nullptr;
  double* probabilities = nullptr;
  Index* classes = nullptr;
};

void judge_by_planes(const Batch& batch, const Verdicts& out) {
  const double* values = batch.plane_values();
  batch.for_each_model([&](const Planes& model, std::size_t first, std::size_t count) {
    const double* g = values + first * model.rule.n_planes;
    if (out.scores) model.rule.score(g, count, out.scores + first * out.n_scores);
    if (out.classes) model.rule.choose(g, count, out.classes + first);
    if (out.probabilities) {
      class_probabilities(model.sigmoids, out.n_classes, g, count,
                          out.probabilities + first * out.n_classes);
    }
  });
}

void softmax(double factor, const double* scores, std::size_t n_classes, double* p) {
  if (n_classes == 2) {
    p[1] = factor * scores[0];
    p[0] = -p[1];
  } else {
    for (std::size_t c = 0; c < n_classes; ++c) p[c] = factor * scores[c];
  }
  const double largest = *std::max_element(p, p + n_classes);
  for (std::size_t c = 0; c < n_classes; ++c) p[c] = std::exp(p[c] - largest);
  const double sum = std::accumulate(p, p + n_classes, 0.0);
  for (std::size_t c = 0; c < n_classes; ++c) p[c] /= sum;
}

// The probabilities that one member gives a row that has these scores.
void calibrate(Calibration::Method method, const Calibration::Member& member, const double* scores,
               std::size_t n_classes, double* p) {
  if (method == Calibration::Method::temperature) {
    return softmax(member.curves[0][0], scores, n_classes, p);
  }
  std::fill_n(p, n_classes, 0.0);
  for (std::size_t i = 0; i < member.curves.size(); ++i) {
    const std::vector<double>& curve = member.curves[i];
    const std::size_t n_knots = curve.size() / 2;
    p[member.classes[i]] = method == Calibration::Method::sigmoid
                               ? 1 / (1 + std::exp(curve[0] * scores[i] + curve[1]))
                               : piecewise_linear(&curve[0], &curve[n_knots], n_knots, scores[i]);
  }
  if (n_classes == 2) {
    p[0] = 1 - p[1];
    return;
  }
  const double sum = std::accumulate(p, p + n_classes, 0.0);
  for (std::size_t c = 0; c < n_classes; ++c) {
    p[c] = sum == 0 ? 1 / static_cast<double>(n_classes) : p[c] / sum;
  }
}

// `out` must have probabilities.
void judge_by_calibration(const Batch& batch, const Calibration& calibration, const Verdicts& out) {
  const std::size_t n_rows = batch.rows.n_rows;
  const std::size_t n_classes = out.n_classes;
  std::fill_n(out.probabilities, n_rows * n_classes, 0.0);
  double* own = batch.workspace.member_probabilities.reserve(n_classes);
  for (const Calibration::Member& member : calibration.members) {
    const double* scores = batch.scores_of(*member.predictor);
    const std::size_t n_scores = member.predictor->n_scores();
    for (std::size_t i = 0; i < n_rows; ++i) {
      calibrate(calibration.method, member, scores + i * n_scores, n_classes, own);
      for (std::size_t c = 0; c < n_classes; ++c) out.probabilities[i * n_classes + c] += own[c];
    }
  }
  for (std::size_t i = 0; i < n_rows; ++i) {
    double* p = out.probabilities + i * n_classes;
    for (std::size_t c = 0; c < n_classes; ++c) {
      p[c] /= static_cast<double>(calibration.members.size());
    }
    if (out.classes) out.classes[i] = static_cast<Index>(std::max_element(p, p + n_classes) - p);
    if (out.scores && n_classes == 2) out.scores[i] = p[1] - p[0];
    if (out.scores && n_classes > 2) std::copy_n(p, n_classes, out.scores + i * n_classes);
  }
}

// The largest of two or more values, less the next largest.
double lead_among(const double* values, std::size_t count) {
  double best = -HUGE_VAL;
  double second = -HUGE_VAL;
  for (std::size_t c = 0; c < count; ++c) {
    second = std::max(second, std::min(best, values[c]));
    best = std::max(best, values[c]);
  }
  return best - second;
}

double lead(const Predictor& predictor, const Verdicts& verdicts, std::size_t row) {
  const std::size_t n_classes = verdicts.n_classes;
  if (n_classes <= 2) return std::abs(verdicts.scores[row]);
  if (!predictor.scores_pairs()) return lead_among(verdicts.scores + row * n_classes, n_classes);
  if (!predictor.has_probabilities()) return 1;
  return lead_among(verdicts.probabilities + row * n_classes, n_classes);
}

// Turns one row's scores for the known classes into those for all labels, of which there are more.
void widen_scores(const Classes& output, const double* scores, double* out) {
  const std::vector<Index>& known = output.known;
  if (output.labels.size() == 2) {
    *out = known[0] == 0 ? -1 : 1;
    return;
  }
  std::fill_n(out, output.labels.size(), -HUGE_VAL);
  if (known.size() == 2) {
    out[known[0]] = -scores[0];
    out[known[1]] = scores[0];
  } else {
    for (std::size_t c = 0; c < known.size(); ++c) out[known[c]] = scores[c];
  }
}

void write_in_terms_of_labels(const Batch& batch, const Classes& output, const Verdicts& verdicts,
                              const Answers& answers) {
  const std::size_t n_rows = batch.rows.n_rows;
  const std::size_t n_labels = output.labels.size();
  const std::size_t n_known = output.known.size();
  if (answers.classes && n_known < n_labels) {
    for (std::size_t i = 0; i < n_rows; ++i) answers.classes[i] = output.known[answers.classes[i]];
  }
  if (answers.scores && answers.scores != verdicts.scores) {
    const std::size_t width = batch.predictor.n_scores();
    for (std::size_t i = 0; i < n_rows; ++i) {
      widen_scores(output, verdicts.scores + i * verdicts.n_scores, answers.scores + i * width);
    }
  }
  if (answers.probabilities) {
    std::fill_n(answers.probabilities, n_rows * n_labels, 0.0);
    for (std::size_t i = 0; i < n_rows; ++i) {
      for (std::size_t c = 0; c < n_known; ++c) {
        answers.probabilities[i * n_labels + output.known[c]] =
            verdicts.probabilities[i * n_known + c];
      }
    }
  }
}

Interval interval_around(double modelled, double half_width, const Numbers& output) {
  const IntervalRule& rule = *output.interval;
  const double middle = output.is_exponential && !rule.of_logarithm ? std::exp(modelled) : modelled;
  Interval ends{middle - half_width, middle + half_width};
  if (rule.of_logarithm) ends = {std::exp(ends.low), std::exp(ends.high)};
  if (rule.lowest) ends = {std::max(ends.low, *rule.lowest), std::max(ends.high, *rule.lowest)};
  return ends;
}

}  // namespace

void write_classes(const Batch& batch, const Classes& output, const Answers& answers) {
  const Predictor& predictor = batch.predictor;
  const std::size_t n_rows = batch.rows.n_rows;
  const std::size_t n_known = output.known.size();
  const bool needs_leads = answers.accepted && output.min_lead;

  Verdicts verdicts{n_known, n_known <= 2 ? 1 : n_known};
  if (predictor.scores_pairs()) verdicts.n_scores = predictor.n_scores();
  if (!output.threshold) verdicts.classes = answers.classes;
  if (answers.scores && (n_known == output.labels.size() || predictor.scores_pairs())) {
    verdicts.scores = answers.scores;  // they need no widening
  } else if (answers.scores || output.threshold || needs_leads) {
    verdicts.scores = batch.workspace.scores.reserve(n_rows * verdicts.n_scores);
  }
  if (answers.probabilities || output.calibration ||
      (needs_leads && predictor.scores_pairs() && predictor.has_probabilities())) {
    verdicts.probabilities = batch.workspace.probabilities.reserve(n_rows * n_known);
  }

  if (predictor.is_constant()) {
    if (verdicts.scores) std::fill_n(verdicts.scores, n_rows, 1.0);
    if (verdicts.classes) std::fill_n(verdicts.classes, n_rows, 0);
  } else if (output.calibration) {
    judge_by_calibration(batch, *output.calibration, verdicts);
  } else {
    judge_by_planes(batch, verdicts);
  }

  if (output.threshold) {
    for (std::size_t i = 0; i < n_rows; ++i) {
      double& score = verdicts.scores[i];
      score = std::clamp(score, -kLargestScore, kLargestScore) - *output.threshold;
      if (answers.classes) answers.classes[i] = score >= 0 ? 1 : 0;
    }
  }
  if (answers.accepted) {
    for (std::size_t i = 0; i < n_rows; ++i) {
      answers.accepted[i] =
          !needs_leads || std::min(lead(predictor, verdicts, i), kLargestScore) >= *output.min_lead;
    }
  }
  write_in_terms_of_labels(batch, output, verdicts, answers);
}

void write_numbers(const Batch& batch, const Numbers& output, const Answers& answers) {
  const std::size_t n_rows = batch.rows.n_rows;
  Verdicts verdicts{0, 1, batch.workspace.scores.reserve(n_rows)};
  judge_by_planes(batch, verdicts);
  const double* spreads = nullptr;
  if (answers.intervals && output.interval->spread) {
    spreads = batch.scores_of(*output.interval->spread);
  }
  for (std::size_t i = 0; i < n_rows; ++i) {
    const double modelled = verdicts.scores[i] * output.scale + output.centre;
    if (answers.scores) answers.scores[i] = output.is_exponential ? std::exp(modelled) : modelled;
    if (answers.accepted) answers.accepted[i] = true;
    if (answers.intervals) {
      double half_width = output.interval->factor;
      if (spreads) half_width *= std::max(spreads[i], 0.0) + output.interval->floor;
      answers.intervals[i] = interval_around(modelled, half_width, output);
    }
  }
}

}  // namespace pytsvm
