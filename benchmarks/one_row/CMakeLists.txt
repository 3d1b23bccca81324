cmake_minimum_required(VERSION 3.21)
project(one_row LANGUAGES CXX)

find_package(pytsvm 0.1 REQUIRED)
add_executable(saved_model saved_model.cpp)
target_link_libraries(saved_model PRIVATE pytsvm::pytsvm)

find_library(LIBSVM svm)
if(LIBSVM)
  add_executable(one_row one_row.cpp)
  target_link_libraries(one_row PRIVATE pytsvm::pytsvm ${LIBSVM})
endif()
