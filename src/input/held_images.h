#pragma once

#include "input/column_roles.h"

// A table may hold its image files itself, in place of their paths.
namespace coverset {

/// Such a column comes before one that only names the files, which then gives the ids.
void prefer_held_images(const Table& table, ColumnRoles& roles, const Asked& asked);

/// If the column of paths holds the images, lists each row as a frame of the table's own file.
void list_held_images(Listing& listing, const ColumnRoles& roles, const Asked& asked);

/// The names of held files are ids only if each row has its own, since they have lost their
/// folders.
void settle_held_names(const Table& table, ColumnRoles& roles, const Asked& asked);

}  // namespace coverset
