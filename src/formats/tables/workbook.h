#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace coverset {

/// Writes the workbook's one table, with each row on the line of its number. Among several sheets
/// it takes the one with a cell named in `known`, and gives a warning that says so.
std::vector<std::string> write_as_csv(const std::filesystem::path& path,
                                      std::span<const std::string> known, Spool& csv);

}  // namespace coverset
