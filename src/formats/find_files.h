#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "coverset/dataset.h"

namespace coverset {

/// The files that a manifest names, in or below `root`. One that is not found keeps its name as
/// written. All are sought in one way, so that a missing file cannot be mistaken for a namesake.
std::vector<std::filesystem::path> find_files(std::span<const std::string> names,
                                              const std::filesystem::path& root, Schema& schema);

}  // namespace coverset
