#pragma once

// Labels that are dates or durations, written as NumPy prints them.

#include <cstdint>
#include <string>
#include <string_view>

namespace pytsvm::model_file {

// The time `count` units after the start of 1970. `unit` is NumPy's code, such as "D" or "ns".
std::string date_text(std::int64_t count, std::string_view unit);

std::string duration_text(std::int64_t count, std::string_view unit);

}  // namespace pytsvm::model_file
