#include "warp/batches.hpp"

#include <algorithm>
#include <numeric>

namespace pytsvm::warp {
namespace {

// The weights of a batch have a mean of 1. A smaller one than this would overflow ridge / weight.
constexpr double kLeastWeight = 1e-6;

}  // namespace

template <class T>
Batches<T>::Batches(const Table& table, const Family& family, std::size_t size, std::uint64_t seed)
    : table_(table),
      family_(family),
      size_(std::min(size, table.rows.n_rows)),
      random_(seed),
      keys_(table.rows.n_rows) {
  batch_.has_classes = table.has_classes;
}

// In (0, 1], and the same on every platform, which the standard distributions are not.
template <class T>
double Batches<T>::uniform() {
  return static_cast<double>((random_() >> 11) + 1) * 0x1p-53;
}

template <class T>
void Batches<T>::sort_keys(std::size_t count) {
  std::partial_sort(keys_.begin(), keys_.begin() + static_cast<std::ptrdiff_t>(count), keys_.end());
}

// Priority sampling (Duffield, Lund and Thorup, 2007), under which weighted sums are unbiased.
template <class T>
void Batches<T>::draw_at_random() {
  for (std::size_t i = 0; i < keys_.size(); ++i) keys_[i] = {uniform() / table_.weights[i], i};
  if (size_ == keys_.size()) return keep_first(0);
  sort_keys(size_ + 1);
  keep_first(1 / keys_[size_].first);
}

template <class T>
void Batches<T>::draw_neighbours(const std::vector<double>& values) {
  const std::vector<double>& weights = table_.weights;
  double rest = uniform() * std::accumulate(weights.begin(), weights.end(), 0.0);
  std::size_t chosen = 0;
  while (chosen + 1 < weights.size() && rest > weights[chosen]) rest -= weights[chosen++];
  std::vector<double> centre(table_.rows.n_columns);
  for (const auto& entry : family_.entries(chosen)) {
    centre[static_cast<std::size_t>(entry.column)] = entry.value(values);
  }
  // The squared distance, less the centre's squared norm.
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    double key = 0;
    for (const auto& entry : family_.entries(i)) {
      const double value = entry.value(values);
      key += value * (value - 2 * centre[static_cast<std::size_t>(entry.column)]);
    }
    keys_[i] = {key, i};
  }
  sort_keys(size_);
  keep_first(0);
}

template <class T>
void Batches<T>::keep_first(double least_weight) {
  const std::vector<Index>& units = table_.units;
  rows_.resize(size_);
  for (std::size_t i = 0; i < size_; ++i) rows_[i] = keys_[i].second;
  std::sort(rows_.begin(), rows_.end(), [&](std::size_t a, std::size_t b) {
    return std::make_pair(units[a], a) < std::make_pair(units[b], b);
  });
  batch_.unit_ends.clear();
  batch_.weights.resize(size_);
  double mean = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    const bool is_last = i + 1 == size_ || units[rows_[i]] != units[rows_[i + 1]];
    if (is_last) batch_.unit_ends.push_back(i + 1);
    batch_.weights[i] = std::max(table_.weights[rows_[i]], least_weight);
    mean += batch_.weights[i] / static_cast<double>(size_);
  }
  for (double& weight : batch_.weights) weight = std::max(weight / mean, kLeastWeight);
  gather_targets();
}

template <class T>
void Batches<T>::gather_targets() {
  std::vector<double> own(size_);
  for (std::size_t i = 0; i < size_; ++i) own[i] = table_.targets[rows_[i]];
  if (!table_.has_classes) {
    batch_.targets = own;
    return;
  }
  std::vector<double> classes = own;
  std::sort(classes.begin(), classes.end());
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  if (classes.size() == 2) classes.pop_back();  // the second output would mirror the first
  batch_.targets.clear();
  for (const double one : classes) {
    for (const double label : own) batch_.targets.push_back(label == one ? 1 : -1);
  }
}

template <class T>
void Batches<T>::gather_points(const std::vector<double>& values) {
  places_.assign(table_.rows.n_columns, -1);
  Index n_columns = 0;
  for (const std::size_t row : rows_) {
    for (const auto& entry : family_.entries(row)) {
      Index& place = places_[static_cast<std::size_t>(entry.column)];
      if (place < 0) place = n_columns++;
    }
  }
  batch_.n_columns = static_cast<std::size_t>(n_columns);
  batch_.points.assign(size_ * batch_.n_columns, 0.0);
  for (std::size_t i = 0; i < size_; ++i) {
    double* point = batch_.points.data() + i * batch_.n_columns;
    for (const auto& entry : family_.entries(rows_[i])) {
      point[places_[static_cast<std::size_t>(entry.column)]] = entry.value(values);
    }
  }
}

template <class T>
std::optional<double> Batches<T>::evaluate(const std::vector<double>& values, double ridge,
                                           const Blas& blas, Team& team) {
  gather_points(values);
  const std::optional<double> loss = loss_.evaluate(batch_, ridge, blas, team);
  if (!loss) return loss;
  by_values_.assign(values.size(), 0.0);
  for (std::size_t i = 0; i < size_; ++i) {
    for (const auto& entry : family_.entries(rows_[i])) {
      const auto place = static_cast<std::size_t>(places_[static_cast<std::size_t>(entry.column)]);
      const double by_point = loss_.by_point(i, place);
      by_values_[entry.knot] += by_point * (1 - double{entry.fraction});
      by_values_[entry.knot + 1] += by_point * entry.fraction;
    }
  }
  return loss;
}

template class Batches<float>;
template class Batches<double>;

}  // namespace pytsvm::warp
