#pragma once

#include <filesystem>

#include "input/column_roles.h"

namespace coverset {

/// Lists the images or, if there are none, the .h5 files in and below a folder.
void walk_folder(ImageList& list, const std::filesystem::path& root);

/// Fills the list's paths with the files that a manifest names, in or below `root`. One that is not
/// found keeps its name as written. All are sought in one way, so that a missing file cannot be
/// mistaken for a namesake.
void find_files(ImageList& list, std::span<const std::string> names,
                const std::filesystem::path& root);

/// With no path column by name, takes one in which most cells differ, and name a file in or below
/// `root`.
void seek_paths(const Table& table, ColumnRoles& roles, const std::filesystem::path& root);

bool is_missing(const std::filesystem::path& path);

/// The files that are not there, in one message.
std::optional<std::string> describe_missing(const ImageList& images);

}  // namespace coverset
