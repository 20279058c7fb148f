#pragma once

#include <filesystem>
#include <vector>

#include "coverset/formats.h"

// The steps of `open_input`, for a caller that changes or divides a list before it is opened.
namespace coverset {

/// As `open_input`, but .h5 files are only listed, as `images`.
Input find_input(const std::filesystem::path& path, const ReadOptions& options);

ImageList list_files(std::vector<std::filesystem::path> paths, const ReadOptions& options);

bool lists_h5(const ImageList& files);

/// Opens what it lists, if those are .h5 files.
Input open_listed(Input input, const ReadOptions& options);

}  // namespace coverset
