#pragma once

#include <filesystem>
#include <optional>
#include <string>

// Formats that coverset does not read, and knows by their endings.
namespace coverset {

/// Such as "it is a NIfTI volume, which coverset does not read. Convert it to...".
std::optional<std::string> describe_foreign(const std::filesystem::path& path);

/// Whether it is of a kind that often lies beside the data, such as a PDF.
bool is_document(const std::filesystem::path& path);

std::string without_foreign_ending(std::string name);

}  // namespace coverset
