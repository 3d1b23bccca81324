#pragma once

#include <cstdint>
#include <optional>

#include "kernel/gram.hpp"
#include "pytsvm/qp.hpp"

namespace pytsvm {

// How a QP is to be solved. It depends on the problem and the settings, never on the number of
// threads or on timing, so that fits repeat.
struct Route {
  enum class Method {
    smo,
    elimination,  // Cholesky on the linear rows, and SMO on the rest
    newton,       // the linear kernel with few columns
    coordinate,   // the linear kernel with many sparse columns
  };
  Method method = Method::smo;
  bool single = false;         // start in single precision
  bool double_factor = false;  // a double-precision factor would fit too
  bool stores_lines = false;   // SMO starts with run_stored_smo()
  double bytes = 0;            // for factors or those lines
  double factor_bytes = 0;     // of these, for the Cholesky factor alone
  double cycles = 0;           // a rough cost
  // With the linear kernel, the steps of SMO after which Newton's method takes over, if it can.
  std::optional<std::int64_t> steps_before_newton;

  bool uses_kernel() const { return method == Method::smo || method == Method::elimination; }
};

// The other problems of the same call. Both counts include the problem itself.
struct Company {
  std::size_t n_uses = 1;          // the problems that would share a factor with it
  std::size_t n_side_by_side = 1;  // those that should fit in memory at the same time
};

Route choose_route(const SharedKernel& shared, const QP& problem, const Settings& settings,
                   Company company);

// The bytes that kernel values and factors may take.
double memory_budget(const SharedKernel& shared, const Settings& settings);

// The largest finite bound of any multiplier.
double largest_bound(const QP& problem);

}  // namespace pytsvm
