# The two extension modules: _core, through pybind11, and cython_api.

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

find_package(pybind11 CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS src/cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_include_directories(_core PRIVATE src/cpp)
target_link_libraries(_core PRIVATE pytsvm_core)
pytsvm_warnings(_core)

install(TARGETS _core DESTINATION pytsvm)
