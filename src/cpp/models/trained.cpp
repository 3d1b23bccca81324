#include "models/trained.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include "model_file/written_models.hpp"
#include "predictor/predictor.hpp"
#include "runtime/require.hpp"

namespace pytsvm {
namespace {

void check_one_for_each_row(const std::string& name, std::size_t size, const Rows& x) {
  if (size != x.n_rows) {
    throw std::invalid_argument("there are " + std::to_string(x.n_rows) + " rows but " +
                                std::to_string(size) + " " + name);
  }
}

// The rows, stored as they are in `x`.
OwnedRows picked(const Rows& x, const std::vector<Index>& rows) {
  OwnedRows copy{0, x.n_columns, {}, {}, {}};
  if (x.is_sparse()) copy.offsets.push_back(0);
  for (const Index row : rows) copy.append(x, static_cast<std::size_t>(row));
  return copy;
}

// The multipliers that are not zero, with a row for each training row and a column for each plane.
OwnedRows multipliers(std::size_t n_rows, const std::vector<PlaneFit>& planes) {
  const auto for_each_multiplier = [&](auto visit) {
    for (std::size_t c = 0; c < planes.size(); ++c) {
      for (std::size_t at = 0; at < planes[c].rows.size(); ++at) {
        const double value = planes[c].solution.beta[at];
        if (value != 0) visit(static_cast<std::size_t>(planes[c].rows[at]), c, value);
      }
    }
  };
  OwnedRows beta{n_rows, planes.size(), {}, std::vector<std::int64_t>(n_rows + 1), {}};
  for_each_multiplier([&](std::size_t row, std::size_t, double) { ++beta.offsets[row + 1]; });
  std::partial_sum(beta.offsets.begin(), beta.offsets.end(), beta.offsets.begin());
  beta.values.resize(static_cast<std::size_t>(beta.offsets.back()));
  beta.columns.resize(beta.values.size());
  std::vector<std::int64_t> next = beta.offsets;
  for_each_multiplier([&](std::size_t row, std::size_t plane, double value) {
    const auto at = static_cast<std::size_t>(next[row]++);
    beta.values[at] = value;
    beta.columns[at] = static_cast<Index>(plane);
  });
  return beta;
}

// ‖w‖² = Σ βⱼ·(g(xⱼ) − bias)
double norm_of(const QPResult& plane) {
  double square = 0;
  for (std::size_t j = 0; j < plane.beta.size(); ++j) {
    square += plane.beta[j] * (plane.values[j] - plane.bias);
  }
  return std::sqrt(std::max(square, 0.0));
}

// Ties are settled as by the Python estimator that it is saved as.
DecisionRule rule_of(const Trained& trained) {
  DecisionRule rule;
  rule.n_classes = trained.labels.size();
  rule.n_planes = trained.intercept.size();
  if (std::holds_alternative<SvrOptions>(trained.options)) {
    rule.kind = DecisionRule::Kind::regression;
  } else if (std::holds_alternative<TwinOptions>(trained.options)) {
    rule.kind = DecisionRule::Kind::twin;
  } else {
    rule.break_ties = false;
    rule.earlier_wins_boundary = rule.n_classes > 2;
  }
  return rule;
}

Expansion planes_of(const Trained& trained) {
  const Kernel& kernel = trained.shared_options().kernel;
  if (!trained.is_linear()) {
    return {kernel, trained.support_vectors.view(), trained.coef.view(), trained.intercept.data()};
  }
  // Each plane is one term, its own weight vector.
  return {kernel, trained.weights.view(), OwnedRows::identity(trained.intercept.size()).view(),
          trained.intercept.data()};
}

}  // namespace

Trained::Trained(Options options_, const Rows& x, const std::vector<Index>& classes,
                 std::vector<int> labels_, const std::vector<PlaneFit>& planes)
    : options(std::move(options_)),
      has_row_weights(!shared_options().weights.empty()),
      n_training_rows(x.n_rows),
      labels(std::move(labels_)),
      n_support(std::max<std::size_t>(labels.size(), 1)) {
  std::visit(
      [](TrainingOptions& kept) {
        kept.weights = std::vector<double>();
        kept.settings.blas = nullptr;
        kept.settings.execution = {};
      },
      options);

  const OwnedRows beta = multipliers(x.n_rows, planes);
  for (std::size_t row = 0; row < x.n_rows; ++row) {
    if (beta.offsets[row] == beta.offsets[row + 1]) continue;
    support.push_back(static_cast<Index>(row));
    ++n_support[classes[row]];
  }
  std::stable_sort(support.begin(), support.end(),
                   [&](Index a, Index b) { return classes[a] < classes[b]; });
  support_vectors = picked(x, support);
  coef = picked(beta.view(), support);

  weights.n_columns = x.n_columns;
  for (const auto& [rows, solution] : planes) {
    if (is_linear()) {
      weights.values.insert(weights.values.end(), solution.weights.begin(), solution.weights.end());
      // A constant plane comes with no weights.
      weights.values.resize(++weights.n_rows * x.n_columns);
    }
    intercept.push_back(solution.bias);
    norms.push_back(norm_of(solution));
    n_iter.push_back(solution.n_iter);
    if (status == Status::converged) status = solution.status;
    kkt_violation = std::max(kkt_violation, solution.kkt_violation);
  }
}

const TrainingOptions& Trained::shared_options() const {
  return std::visit([](const TrainingOptions& shared) -> auto& { return shared; }, options);
}

Model model_of(const std::shared_ptr<const Trained>& trained) {
  ModelParts parts{Predictor::of({planes_of(*trained), rule_of(*trained)},
                                 {trained->labels.begin(), trained->labels.end()})};
  parts.file = [trained] { return model_file::file_of(*trained, rule_of(*trained)); };
  return Model(std::move(parts));
}

void check_training(const Rows& x, const char* name, std::size_t count,
                    const TrainingOptions& options) {
  require(options.kernel.type != KernelType::precomputed,
          "a Classifier or Regressor cannot use a precomputed kernel; use fit_planes");
  check_one_for_each_row(name, count, x);
  if (!options.weights.empty()) check_one_for_each_row("weights", options.weights.size(), x);
}

Settings settings_of(const TrainingOptions& options) {
  Settings settings = options.settings;
  if (!settings.blas) settings.blas = system_blas();
  return settings;
}

}  // namespace pytsvm
