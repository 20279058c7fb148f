#pragma once

#include <filesystem>

#include "input/column_roles.h"

// Which column of a manifest names its files.
namespace coverset {

/// With no path column by name, takes one in which most cells differ, and name a file in or below
/// `root`. Throws InputError if another column names other files, and could as well be meant.
void seek_paths(const Table& table, ColumnRoles& roles, const std::filesystem::path& root);

/// Likewise takes one whose cells name folders.
void seek_folders(const Table& table, ColumnRoles& roles, const std::filesystem::path& root);

}  // namespace coverset
