#pragma once

#include "input/column_roles.h"

// Labels that have a column each, of 1, 0 and -1, or of words such as yes and no.
namespace coverset {

bool holds_only_marks(const Column& column);

/// Where no column is the label, takes those that have no role, and warns of it.
void seek_marks(const Table& table, ColumnRoles& roles, const Needs& needs, Schema& schema);

/// The cells start with those columns. A row of blanks gets no label.
std::vector<std::string> labels_from_marks(const Table& table, std::span<const std::size_t> columns,
                                           const Cells& cells);

}  // namespace coverset
