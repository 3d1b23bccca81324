#pragma once

namespace pytsvm {

// The commit that the library was built from, or "" if it was not built in a checkout.
const char* built_commit();

}  // namespace pytsvm
