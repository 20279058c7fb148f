#pragma once

#include "coverset/split.h"

namespace coverset::workflow {

/// How a manifest in `home` names the file: relative if the two share a folder, so that they can be
/// moved together.
std::filesystem::path path_from(const std::filesystem::path& home,
                                const std::filesystem::path& file);

/// A column that had no role must not gain one in a part, nor take the name of one that has.
void rename_other_columns(Rows& rows);

std::vector<NamedColumn> manifest_columns(const Split& split, std::span<const std::size_t> rows,
                                          const std::filesystem::path& home);

/// Writes all the parts or none, and fills their `files`. `values` is null for a list of files.
/// `earlier` are the rows of a sample that is there already, to which the others are added.
void write_parts(Split& split, const Dataset* values, const std::filesystem::path& folder,
                 std::span<const std::size_t> earlier);

}  // namespace coverset::workflow
