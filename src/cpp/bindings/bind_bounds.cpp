#include "bindings/bindings.hpp"

namespace pytsvm::bindings {

void bind_bounds(py::module_&) {}

}  // namespace pytsvm::bindings
