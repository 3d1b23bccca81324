#include <algorithm>

#include "bindings/matrix.hpp"
#include "digests/row_digests.hpp"
#include "runtime/require.hpp"

namespace pytsvm::bindings {
namespace {

using namespace py::literals;

Array<std::uint64_t> digests_of(const py::object& matrix) {
  const HeldRows held(matrix);
  const Rows& x = held.rows();
  // Rows::check would refuse a gap.
  require(
      !x.is_sparse() || (x.offsets[0] == 0 && std::is_sorted(x.offsets, x.offsets + x.n_rows + 1)),
      "the offsets of a sparse matrix must rise from zero");
  Array<std::uint64_t> digests({x.n_rows, kDigestWords});
  std::uint64_t* out = digests.mutable_data();
  {
    const py::gil_scoped_release release;
    digest_rows(x, out);
  }
  return digests;
}

}  // namespace

void bind_digests(py::module_& module) { module.def("digest_rows", &digests_of, "X"_a); }

}  // namespace pytsvm::bindings
