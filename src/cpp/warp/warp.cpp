#include "warp/warp.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/require.hpp"
#include "warp/batches.hpp"

namespace pytsvm::warp {
namespace {

// A step averages a fixed number of batches, so that no result depends on the number of threads.
constexpr std::size_t kBatchesInStep = 2;
constexpr std::size_t kBatchRows = 256;
constexpr int kSteps = 100;
constexpr int kStepsOnManyRows = 160;
constexpr double kManyRows = 4000;
// The parameters of the last steps are averaged, which takes out most of the batches' noise.
constexpr double kAveragedShare = 0.4;
constexpr double kStartingRidge = 0.1;
// Below this, single precision no longer inverts the batch's matrix well.
constexpr double kLeastRidge = 5e-4;
constexpr double kRate = 0.1;
// Smaller derivatives may be rounding errors, and are not magnified to a whole step.
constexpr double kSmallGradient = 0.01;

// Kingma and Ba's optimiser (2015), with short memories for a short run.
class Adam {
 public:
  explicit Adam(std::size_t size) : mean_(size), mean_square_(size) {}

  void step(std::vector<double>& parameters, const std::vector<double>& gradient) {
    ++n_steps_;
    const double mean_share = 1 - std::pow(kMeanMemory, n_steps_);
    const double square_share = 1 - std::pow(kSquareMemory, n_steps_);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      mean_[i] += (1 - kMeanMemory) * (gradient[i] - mean_[i]);
      mean_square_[i] += (1 - kSquareMemory) * (gradient[i] * gradient[i] - mean_square_[i]);
      const double size = std::sqrt(mean_square_[i] / square_share);
      parameters[i] -= kRate * mean_[i] / mean_share / (size + kSmallGradient);
    }
  }

 private:
  static constexpr double kMeanMemory = 0.8;
  static constexpr double kSquareMemory = 0.98;

  std::vector<double> mean_, mean_square_;
  int n_steps_ = 0;
};

void check(const Table& table) {
  table.rows.check();
  const std::size_t n_rows = table.rows.n_rows, n_columns = table.rows.n_columns;
  require(n_rows > 0 && table.targets.size() == n_rows && table.weights.size() == n_rows &&
              table.units.size() == n_rows,
          "there must be rows, and one target, one weight and one unit for each");
  require(table.sources.size() == n_columns, "there must be one source for each column");
  for (const Index source : table.sources) {
    require(source >= 0 && static_cast<std::size_t>(source) < n_columns,
            "a source is out of range");
  }
  for (std::size_t i = 0; i < n_rows; ++i) {
    require(std::isfinite(table.targets[i]), "the targets must be finite");
    require(table.weights[i] >= 1e-100 && table.weights[i] <= 1e100, "a weight is out of range");
  }
}

// How many rows of equal weight hold as much evidence (Kish, 1965).
double effective_rows(const std::vector<double>& weights) {
  double sum = 0, sum_of_squares = 0;
  for (const double weight : weights) {
    sum += weight;
    sum_of_squares += weight * weight;
  }
  return sum * sum / sum_of_squares;
}

}  // namespace

std::vector<Curve> learn(const Table& table, std::uint64_t seed, const Settings& settings) {
  check(table);
  require(settings.blas != nullptr, "learning a warp needs BLAS");
  Team team(settings.execution);
  const Family family(table, team);
  const std::size_t n_parameters = family.size();
  const int n_steps =
      static_cast<double>(table.rows.n_rows) > kManyRows ? kStepsOnManyRows : kSteps;
  const int n_averaged = static_cast<int>(kAveragedShare * n_steps);
  const auto batch_rows = static_cast<double>(std::min(kBatchRows, table.rows.n_rows));
  // The share of the prior that falls to one batch.
  const double prior_share = batch_rows / effective_rows(table.weights);

  std::vector<Batches<float>> batches;
  const std::size_t n_batches = table.rows.n_rows > kBatchRows ? kBatchesInStep : 1;
  for (std::size_t b = 0; b < n_batches; ++b) {
    batches.emplace_back(table, family, kBatchRows, seed * kBatchesInStep + b);
  }
  // The family's parameters, and then the logarithm of the ridge.
  std::vector<double> parameters(n_parameters + 1), mean(n_parameters);
  double& log_ridge = parameters.back();
  log_ridge = std::log(kStartingRidge);
  Adam adam(parameters.size());

  for (int step = 0; step < n_steps; ++step) {
    team.report(static_cast<double>(step) / n_steps);
    const std::vector<double> values = family.values(parameters);
    std::array<std::vector<double>, kBatchesInStep> gradients;
    team.run(n_batches, std::pow(batch_rows, 3) / 2, [&](std::size_t b, std::size_t) {
      // Rows at random teach the distances of a small sample, which are not those of a dense one.
      if (b == 1) {
        batches[b].draw_neighbours(values);
      } else {
        batches[b].draw_at_random();
      }
      Team alone(&team);
      if (!batches[b].evaluate(values, std::exp(log_ridge), *settings.blas, alone)) return;
      gradients[b] = family.chain(values, batches[b].by_values());
      gradients[b].push_back(batches[b].by_log_ridge());
    });

    std::vector<double> gradient = family.prior_gradient(parameters);
    for (double& entry : gradient) entry *= prior_share;
    gradient.push_back(0);
    for (std::size_t b = 0; b < n_batches; ++b) {
      if (gradients[b].empty()) log_ridge += 1;  // its matrix had no inverse
      for (std::size_t i = 0; i < gradients[b].size(); ++i) {
        gradient[i] += gradients[b][i] / static_cast<double>(n_batches);
      }
    }
    adam.step(parameters, gradient);
    log_ridge = std::max(log_ridge, std::log(kLeastRidge));
    if (step >= n_steps - n_averaged) {
      for (std::size_t i = 0; i < n_parameters; ++i) mean[i] += parameters[i] / n_averaged;
    }
  }
  return family.warp(mean);
}

}  // namespace pytsvm::warp
