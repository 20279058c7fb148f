#pragma once

#include "input/column_roles.h"

// Labels that have a column each, of 1, 0 and -1, or of words such as yes and no.
namespace coverset {

bool holds_only_marks(const Column& column);

/// Where no column is the label, takes those that have no role, and warns of it. Throws
/// InputError if some of them may be labels and others not.
void seek_marks(const Table& table, ColumnRoles& roles, const Needs& needs, Schema& schema);

/// The cells start with those columns. A row of blanks gets no label, unless they hold only 1s.
std::vector<std::string> labels_from_marks(const Table& table, ColumnRoles& roles,
                                           const Cells& cells);

/// After the last row, takes the guessed columns that were empty throughout from the schema's.
void drop_empty_marks(const Table& table, const ColumnRoles& roles, Schema& schema);

}  // namespace coverset
