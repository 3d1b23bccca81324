#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "pytsvm/kernel.hpp"

TEST_CASE("the SIMD path is the one asked for, or else the fastest") {
  const char* asked = std::getenv("PYTSVM_SIMD");
  CHECK(pytsvm::simd_path() == (asked ? asked : pytsvm::simd_paths().back()));
}

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;
  const char* asked = std::getenv("PYTSVM_SIMD");
  const auto paths = pytsvm::simd_paths();
  if (asked && std::count(paths.begin(), paths.end(), asked) == 0) {
    std::printf("This CPU cannot run the %s path.\n", asked);
    return kSkipped;
  }
  return doctest::Context(argc, argv).run();
}
