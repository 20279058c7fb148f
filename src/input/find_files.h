#pragma once

#include <filesystem>

#include "coverset/formats.h"

namespace coverset {

/// Lists the images or, if there are none, the .h5 files in and below a folder.
void walk_folder(ImageList& list, const std::filesystem::path& root);

/// Fills the list's paths with the files or folders that a manifest names, in or below `root`. One
/// that is not found keeps its name as written. All are sought in one way, so that a missing file
/// cannot be mistaken for a namesake.
void find_files(ImageList& list, std::span<const std::string> names,
                const std::filesystem::path& root);

/// Puts the images or .h5 files in and below each folder of the list in its place. Those of a row
/// that has no group become one, which is the folder's name and a slash. Says whether any did.
bool open_folders(ImageList& list);

bool is_file(const std::filesystem::path& path);

/// Without what an annotation tool puts before the name of a file that it was given.
std::string without_upload_prefix(std::string name);

bool is_missing(const std::filesystem::path& path);

/// The files that are not there, in one message.
std::optional<std::string> describe_missing(const ImageList& images);

}  // namespace coverset
