// This has a file of its own, since it is compiled again after each commit.

#include "runtime/commit.hpp"

namespace pytsvm {

const char* built_commit() { return PYTSVM_COMMIT; }

}  // namespace pytsvm
