cmake_minimum_required(VERSION 3.21)
project(pytsvm VERSION 0.1.0 LANGUAGES C CXX)

option(PYTSVM_PYTHON "Build the Python modules" ${SKBUILD})
option(PYTSVM_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

function(pytsvm_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /utf-8)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow
                           $<$<BOOL:${PYTSVM_WERROR}>:-Werror>)
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(xsimd 13 CONFIG QUIET)
if(xsimd_FOUND)
  set(PYTSVM_XSIMD_INCLUDE ${xsimd_INCLUDE_DIRS})
elseif(NOT PYTSVM_XSIMD_INCLUDE)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE pythran_dir OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_path(PYTSVM_XSIMD_INCLUDE xsimd/xsimd.hpp HINTS ${pythran_dir} REQUIRED
            NO_CMAKE_FIND_ROOT_PATH)
endif()

file(GLOB core_sources CONFIGURE_DEPENDS src/cpp/runtime/*.cpp src/cpp/kernel/*.cpp
     src/cpp/solver/*.cpp src/cpp/models/*.cpp src/cpp/bounds/*.cpp)
add_library(pytsvm_core STATIC ${core_sources})
target_include_directories(pytsvm_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src/cpp/include>
                           PRIVATE src/cpp)
target_link_libraries(pytsvm_core PUBLIC Threads::Threads)
pytsvm_warnings(pytsvm_core)

# One SIMD source, compiled once for each instruction set. kernel/dispatch.cpp chooses at run time.
function(pytsvm_simd_path name)
  set(target pytsvm_simd_${name})
  add_library(${target} OBJECT src/cpp/kernel/simd/loops.cpp)
  target_include_directories(${target} PRIVATE src/cpp src/cpp/include)
  target_include_directories(${target} SYSTEM PRIVATE ${PYTSVM_XSIMD_INCLUDE})
  target_compile_definitions(${target} PRIVATE PYTSVM_SIMD_PATH=${name})
  # A product is fused with a sum only where the source says so, so that loops of different
  # shapes give the same bits.
  target_compile_options(${target} PRIVATE ${ARGN} $<$<NOT:$<BOOL:${MSVC}>>:-ffp-contract=off>)
  pytsvm_warnings(${target})
  target_sources(pytsvm_core PRIVATE $<TARGET_OBJECTS:${target}>)
endfunction()

if(EXISTS ${PROJECT_SOURCE_DIR}/src/cpp/kernel/simd/loops.cpp)
pytsvm_simd_path(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  target_compile_definitions(pytsvm_core PRIVATE PYTSVM_X86_PATHS)
  if(MSVC)
    pytsvm_simd_path(avx2 /arch:AVX2)
    pytsvm_simd_path(avx512 /arch:AVX512)
  else()
    pytsvm_simd_path(avx2 -mavx2 -mfma)
    pytsvm_simd_path(avx512 -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma)
  endif()
endif()
endif()

if(PYTSVM_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB binding_sources CONFIGURE_DEPENDS src/cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_include_directories(_core PRIVATE src/cpp)
  target_link_libraries(_core PRIVATE pytsvm_core)
  pytsvm_warnings(_core)
  install(TARGETS _core DESTINATION pytsvm)
endif()
