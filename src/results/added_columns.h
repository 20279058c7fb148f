#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace coverset {

/// Throws Error if the CSV file exists, and has a column that may not be lost. A person may have
/// added it by hand.
void check_no_column_is_lost(const std::filesystem::path& path,
                             const std::function<bool(const std::string& name)>& may_go);

}  // namespace coverset
