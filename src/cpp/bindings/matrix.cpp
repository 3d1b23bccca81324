#include "bindings/matrix.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <limits>
#include <string>

#include "runtime/require.hpp"

namespace pytsvm::bindings {
namespace {

Array<Index> column_indices(const py::object& indices) {
  if (!py::isinstance<py::array_t<Index>>(indices)) {
    const Array<std::int64_t> wide(indices);
    require(std::all_of(
                wide.data(), wide.data() + wide.size(),
                [](std::int64_t i) { return 0 <= i && i <= std::numeric_limits<Index>::max(); }),
            "a sparse column index is out of range");
  }
  return Array<Index>(indices);
}

}  // namespace

HeldRows::HeldRows(const py::object& matrix) {
  if (py::isinstance<py::array>(matrix) || !py::hasattr(matrix, "format")) {
    values_ = Array<double>(matrix);
    require(values_.ndim() == 2, "expected a two-dimensional array");
    rows_ = Rows::dense(values_.data(), static_cast<std::size_t>(values_.shape(0)),
                        static_cast<std::size_t>(values_.shape(1)));
    return;
  }
  require(py::str(matrix.attr("format")).cast<std::string>() == "csr",
          "a sparse matrix must be CSR");
  const auto shape = matrix.attr("shape").cast<std::vector<std::size_t>>();
  require(shape.size() == 2, "expected a two-dimensional matrix");
  values_ = Array<double>(matrix.attr("data"));
  offsets_ = Array<std::int64_t>(matrix.attr("indptr"));
  columns_ = column_indices(matrix.attr("indices"));
  require(static_cast<std::size_t>(offsets_.size()) == shape[0] + 1 &&
              offsets_.data()[shape[0]] <= std::min(values_.size(), columns_.size()),
          "the arrays of a sparse matrix do not match its shape");
  rows_ = Rows::sparse(values_.data(), offsets_.data(), columns_.data(), shape[0], shape[1]);
}

}  // namespace pytsvm::bindings
