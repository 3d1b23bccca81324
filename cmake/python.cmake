# The two extension modules: _core, through pybind11, and cython_api.

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

find_package(pybind11 CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS src/cpp/bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
# As one unit, the bindings compile pybind11's templates once.
set_target_properties(_core PROPERTIES UNITY_BUILD ON)
target_include_directories(_core PRIVATE src/cpp)
target_link_libraries(_core PRIVATE pytsvm_core)
pytsvm_warnings(_core)
# ColumnWarper must give the bits that its step in a predictor gives.
target_compile_options(_core PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-ffp-contract=off>)

find_package(Cython MODULE REQUIRED)
include(UseCython)
cython_transpile(src/pytsvm/cython_api.pyx LANGUAGE CXX OUTPUT_VARIABLE cython_source)
Python_add_library(cython_api MODULE WITH_SOABI ${cython_source})
target_link_libraries(cython_api PRIVATE pytsvm_core pybind11::headers)

install(TARGETS _core cython_api DESTINATION pytsvm)
