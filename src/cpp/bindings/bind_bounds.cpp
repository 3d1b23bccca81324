#include <pybind11/stl.h>

#include <stdexcept>
#include <utility>
#include <vector>

#include "bindings/matrix.hpp"
#include "bounds/gaussian.hpp"
#include "kernel/layout.hpp"
#include "pytsvm/bounds.hpp"

namespace pytsvm::bindings {
namespace {

Margins view_margins(const Array<double>& margins) {
  if (margins.ndim() != 2) throw std::invalid_argument("margins must be two-dimensional");
  const Margins view = {margins.data(), static_cast<std::size_t>(margins.shape(0)),
                        static_cast<std::size_t>(margins.shape(1))};
  view.check();
  return view;
}

Array<double> invert_kl(const Array<double>& q, const Array<double>& c, int n_threads) {
  if (q.ndim() != 1 || c.ndim() != 1 || q.size() != c.size()) {
    throw std::invalid_argument("q and c must be one-dimensional and equally long");
  }
  const auto n = static_cast<std::size_t>(q.size());
  Array<double> roots(q.size());
  double* out = roots.mutable_data();
  {
    const py::gil_scoped_release released;
    kl_inverse(q.data(), c.data(), n, out, interruptible(n_threads));
  }
  return roots;
}

double mean_loss(const Array<double>& margins, const std::vector<double>& scales, double threshold,
                 int n_threads) {
  const Margins view = view_margins(margins);
  if (scales.size() != view.n_sides) {
    throw std::invalid_argument("each column of margins needs one scale");
  }
  const py::gil_scoped_release released;
  return gaussian_loss(view, {scales.front(), scales.back()}, threshold, interruptible(n_threads));
}

std::vector<std::pair<std::vector<double>, double>> best_scales(
    const Array<double>& margins, const std::vector<Divergences>& divergences, double confidence,
    const std::vector<double>& thresholds) {
  const Margins view = view_margins(margins);
  const py::gil_scoped_release released;
  std::vector<std::pair<std::vector<double>, double>> results;
  for (const auto& [scales, estimate] :
       search_scales(view, divergences, confidence, thresholds, interruptible(1))) {
    results.emplace_back(std::vector<double>(scales.data(), scales.data() + view.n_sides),
                         estimate);
  }
  return results;
}

// The point about which a radial kernel over these rows is evaluated. The rounding errors that a
// certificate has to allow for grow with the distance from it.
std::pair<std::vector<Index>, std::vector<double>> radial_centre(const py::object& matrix) {
  const HeldRows held(matrix);
  const py::gil_scoped_release released;
  held.rows().check();
  const Centre centre(held.rows(), index_range(0, held.rows().n_rows));
  return {centre.columns, centre.values};
}

}  // namespace

void bind_bounds(py::module_& module) {
  using namespace py::literals;
  module.def("kl_inverse", &invert_kl, "q"_a, "c"_a, "n_threads"_a = 1);
  module.def("gaussian_loss", &mean_loss, "margins"_a, "scales"_a, "threshold"_a,
             "n_threads"_a = 1);
  module.def("radial_centre", &radial_centre, "rows"_a);
  module.def("search_scales", &best_scales, "margins"_a, "divergences"_a, "confidence"_a,
             "thresholds"_a);
}

}  // namespace pytsvm::bindings
