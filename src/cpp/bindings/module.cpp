#include "bindings/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled core of pytsvm.";
  pytsvm::bindings::bind_kernel(module);
  pytsvm::bindings::bind_solver(module);
  pytsvm::bindings::bind_planes(module);
  pytsvm::bindings::bind_model(module);
  pytsvm::bindings::bind_predictor(module);
  pytsvm::bindings::bind_probability(module);
  pytsvm::bindings::bind_cells(module);
  pytsvm::bindings::bind_bounds(module);
  pytsvm::bindings::bind_warp(module);
  pytsvm::bindings::bind_digests(module);
}
