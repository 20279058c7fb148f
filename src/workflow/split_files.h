#pragma once

#include "coverset/split.h"

namespace coverset::workflow {

/// Writes every part or none, and fills their `files`. `values` is null for a list of files.
void write_parts(Split& split, const Dataset* values, const std::filesystem::path& folder);

}  // namespace coverset::workflow
