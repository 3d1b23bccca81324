#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/span.hpp"
#include "warp/warp.hpp"

namespace pytsvm::warp {

// The warps among which the learning chooses, and where the table's entries lie on their knots.
//
// The rise between two neighbouring knots is that of the starting curve, times the exponential of a
// sum of parameters: the table's, the source's, the column's, and those of the quarter and of the
// 32nd of the column's rows in which it lies. Each parameter has a Cauchy prior about 0.
class Family {
 public:
  // An entry that is not 0.
  struct Entry {
    Index column;
    std::uint32_t knot;  // the one below it, among the knots of all columns
    float fraction;      // of the way to the next

    double value(const std::vector<double>& values) const {
      return values[knot] + fraction * (values[knot + 1] - values[knot]);
    }
  };

  Family(const Table& table, Team& team);

  // The count of parameters.
  std::size_t size() const { return scales_.size(); }
  // The derivatives of minus the logarithm of the prior.
  std::vector<double> prior_gradient(const std::vector<double>& parameters) const;

  Span<Entry> entries(std::size_t row) const {
    return {entries_.data() + row_starts_[row], row_starts_[row + 1] - row_starts_[row]};
  }

  // The value at each knot of each column.
  std::vector<double> values(const std::vector<double>& parameters) const;
  // Turns derivatives by those values into derivatives by the parameters.
  std::vector<double> chain(const std::vector<double>& values,
                            const std::vector<double>& by_values) const;
  // The curves with these parameters, scaled to a mean squared distance of 1.
  std::vector<Curve> warp(const std::vector<double>& parameters) const;

 private:
  struct Rise {
    double start;
    std::array<std::size_t, 5> parameters;
  };

  void place_entries(const Rows& rows, Team& team);
  void assign_parameters(const Table& table);
  std::size_t new_parameter(double scale);
  std::vector<double> variances(const std::vector<double>& values) const;

  std::vector<Curve> curves_;
  std::vector<std::size_t> first_knots_;  // of each column, and then the count of all knots
  std::vector<Rise> rises_;               // from each knot to the next; unused at a column's last
  std::vector<double> scales_;            // of each parameter's prior
  std::vector<Entry> entries_;
  std::vector<std::size_t> row_starts_;
};

}  // namespace pytsvm::warp
