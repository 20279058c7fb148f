#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/dataset.h"
#include "formats/tables/table.h"

namespace coverset {

/// The files that a manifest names, in or below `root`. One that is not found keeps its name as
/// written. All are sought in one way, so that a missing file cannot be mistaken for a namesake.
std::vector<std::filesystem::path> find_files(std::span<const std::string> names,
                                              const std::filesystem::path& root, Schema& schema);

/// The first of the candidates in which most cells differ, and name a file in or below `root`.
std::optional<std::size_t> column_of_files(std::span<const Column> columns,
                                           std::span<const std::size_t> candidates,
                                           const std::filesystem::path& root);

}  // namespace coverset
