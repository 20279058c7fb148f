#pragma once

#include <cstddef>
#include <vector>

#include "formats/tables/table.h"
#include "input/column_roles.h"

namespace coverset {

/// The columns that hold a table's features, probabilities or logits, in the order to read them.
/// Fills in the schema's content, width and classes, and warns of each numeric column that it left
/// out or took on trust. None, with the schema unchanged, if the table is a manifest.
std::vector<std::size_t> find_values(const Table& table, ColumnRoles& roles,
                                     const ReadOptions& options, const std::filesystem::path& root,
                                     Schema& schema);

/// With no path column by name, takes one whose cells name files in or below `root`.
void seek_paths(const Table& table, ColumnRoles& roles, const ReadOptions& options,
                const std::filesystem::path& root);

}  // namespace coverset
