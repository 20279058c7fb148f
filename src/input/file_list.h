#pragma once

#include <filesystem>

#include "coverset/formats.h"
#include "formats/tables/table.h"
#include "input/column_roles.h"

// Finds images or .h5 files, with their labels.
namespace coverset {

ImageList list_folder(const std::filesystem::path& root, const ReadOptions& options);

/// The files are sought from `root`.
ImageList list_manifest(Table& table, ColumnRoles roles, Schema schema,
                        const std::filesystem::path& root, const ReadOptions& options);

/// If the files lie in several folders inside `root`, those are their classes.
void take_labels_from_folders(ImageList& list, const std::filesystem::path& root);

/// The files that are not there, in one message.
std::optional<std::string> describe_missing(const ImageList& images);

}  // namespace coverset
