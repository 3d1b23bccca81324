# Reading and writing model files. This is the only part of the library that sees the JSON headers.

file(GLOB_RECURSE model_file_sources CONFIGURE_DEPENDS src/cpp/model_file/*.cpp)
add_library(pytsvm_model_file OBJECT ${model_file_sources})
target_include_directories(pytsvm_model_file PRIVATE src/cpp src/cpp/include)
target_include_directories(pytsvm_model_file SYSTEM PRIVATE ${PYTSVM_JSON_INCLUDE})
target_compile_definitions(pytsvm_model_file PRIVATE PYTSVM_VERSION="${version}")
pytsvm_warnings(pytsvm_model_file)
# It runs once for each model, so it is built in the way that compiles soonest.
set_target_properties(pytsvm_model_file PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(pytsvm_model_file PRIVATE
                       $<IF:$<BOOL:${MSVC}>,/bigobj,$<$<CONFIG:Release>:-O1>>)
target_sources(pytsvm_core PRIVATE $<TARGET_OBJECTS:pytsvm_model_file>)
