#pragma once

#include "coverset/formats.h"

namespace coverset {

enum class Sought { anything, files };

/// A table of values, or else a manifest whose files are sought from `root`.
Input from_table(const std::filesystem::path& path, const std::filesystem::path& root,
                 const ReadOptions& options, Sought sought);

}  // namespace coverset
