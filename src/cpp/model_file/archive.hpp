#pragma once

// The container of a model file: an uncompressed ZIP archive whose comment is its checksum.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pytsvm::model_file {

inline constexpr std::string_view kDocumentName = "model.json";

// Each member's name and content, as views of the file.
using Members = std::map<std::string, std::string_view, std::less<>>;

// Refuses a file whose first bytes are those of something else. They may be all that it has.
void check_start(std::string_view start);

// Refuses a file that is not whole and unaltered, and says which.
void check_checksum(std::string_view file);

// This does not look at the checksum. The members together are never larger than the file.
Members read_members(std::string_view file);

std::string write_archive(const std::vector<std::pair<std::string, std::string>>& members);

}  // namespace pytsvm::model_file
