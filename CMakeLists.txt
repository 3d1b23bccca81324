cmake_minimum_required(VERSION 3.21)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(pytsvm VERSION ${version} LANGUAGES CXX)

if(SKBUILD)
  set(PYTSVM_PYTHON ON)
endif()
option(PYTSVM_PYTHON "Build the Python modules" OFF)
option(PYTSVM_TESTS "Build the C++ tests, which need doctest" OFF)
option(PYTSVM_WERROR "Treat compiler warnings as errors" OFF)
include(CMakeDependentOption)
# Python hands the core SciPy's routines instead, so that a wheel has nothing to bundle.
cmake_dependent_option(PYTSVM_LAPACK "Use the system's LAPACK if there is one" ON
                       "NOT PYTSVM_PYTHON" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(MSVC)
  add_compile_options(/utf-8)
  # From Visual Studio 17.10, locking a std::mutex crashes if the process has loaded an older
  # msvcp140.dll, as another Python package may have. This keeps the constructor that suits both.
  add_compile_definitions(_DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR)
endif()

function(pytsvm_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow
                           $<$<BOOL:${PYTSVM_WERROR}>:-Werror>)
    # Hot loops join conditions with & and | on purpose, so as not to branch.
    target_compile_options(${target} PRIVATE
                           $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-bitwise-instead-of-logical>)
  endif()
endfunction()

file(GLOB core_sources CONFIGURE_DEPENDS src/cpp/runtime/*.cpp src/cpp/kernel/*.cpp
     src/cpp/solver/*.cpp src/cpp/models/*.cpp src/cpp/bounds/*.cpp src/cpp/warp/*.cpp
     src/cpp/cells/*.cpp src/cpp/predictor/*.cpp src/cpp/digests/*.cpp)
add_library(pytsvm_core STATIC ${core_sources})
set_target_properties(pytsvm_core PROPERTIES OUTPUT_NAME pytsvm EXPORT_NAME pytsvm)
add_library(pytsvm::pytsvm ALIAS pytsvm_core)
target_include_directories(pytsvm_core
                           PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/cpp/include>
                           PRIVATE src/cpp)
target_compile_features(pytsvm_core PUBLIC cxx_std_17)
pytsvm_warnings(pytsvm_core)
if(NOT MSVC)
  # A row's cell must be the same on every processor, and a predictor's steps must give the bits
  # that NumPy does. So neither takes a fused multiply-add.
  set_source_files_properties(src/cpp/cells/router.cpp src/cpp/predictor/outputs.cpp
                              src/cpp/predictor/steps.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
endif()

# A model file names the commit that wrote it.
set(commit "")
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  execute_process(COMMAND git rev-parse HEAD WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
set_source_files_properties(src/cpp/runtime/commit.cpp PROPERTIES
                            COMPILE_DEFINITIONS PYTSVM_COMMIT="${commit}")

find_package(Threads REQUIRED)
target_link_libraries(pytsvm_core PRIVATE Threads::Threads)

set(PYTSVM_HAS_LAPACK OFF)
if(PYTSVM_LAPACK)
  find_package(LAPACK)
  if(LAPACK_FOUND)
    set(PYTSVM_HAS_LAPACK ON)
    target_link_libraries(pytsvm_core PRIVATE LAPACK::LAPACK)
    target_compile_definitions(pytsvm_core PRIVATE PYTSVM_HAS_LAPACK)
  endif()
endif()

include(cmake/headers.cmake)
include(cmake/model_file.cmake)
include(cmake/simd.cmake)
if(PYTSVM_PYTHON)
  include(cmake/python.cmake)
endif()
include(cmake/install.cmake)

if(PYTSVM_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
