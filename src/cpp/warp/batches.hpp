#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "warp/family.hpp"
#include "warp/leave_out.hpp"

namespace pytsvm::warp {

// Draws batches of a table, and finds the loss of each and its derivatives. One thread uses it.
template <class T>
class Batches {
 public:
  Batches(const Table& table, const Family& family, std::size_t size, std::uint64_t seed);

  // Rows at random, where a heavier row is more often drawn.
  void draw_at_random();
  // The rows that are nearest to one at random, under the warp that has these values at its knots.
  void draw_neighbours(const std::vector<double>& values);

  // The loss of the last batch that was drawn, unless rounding prevents it.
  std::optional<double> evaluate(const std::vector<double>& values, double ridge, const Blas& blas,
                                 Team& team);
  // Its derivatives.
  const std::vector<double>& by_values() const { return by_values_; }
  double by_log_ridge() const { return loss_.by_log_ridge(); }

 private:
  double uniform();
  // Keeps the rows of the least keys. A row's weight is raised to `least_weight`.
  void keep_first(double least_weight);
  void sort_keys(std::size_t count);
  void gather_targets();
  void gather_points(const std::vector<double>& values);

  const Table& table_;
  const Family& family_;
  std::size_t size_;
  std::mt19937_64 random_;
  std::vector<std::pair<double, std::size_t>> keys_;  // a key and a row
  std::vector<std::size_t> rows_;
  std::vector<Index> places_;  // of each column in the batch, which leaves out those that are all 0
  Batch batch_;
  LeaveOutLoss<T> loss_;
  std::vector<double> by_values_;
};

}  // namespace pytsvm::warp
