#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "formats/tables/table.h"
#include "input/column_roles.h"

namespace coverset {

/// Whether every cell of its sample says yes, no or uncertain, as in a column for one finding.
bool holds_only_marks(const Column& column);

/// The next rows of a table of values.
Rows read_rows(Table& table, const ColumnRoles& roles, std::span<const std::size_t> values,
               std::size_t count);

/// A whole table that has no values: a manifest, or labels for rows kept elsewhere.
struct Listing {
  Rows rows;
  std::vector<std::string> paths;
  /// The rows that have one label, if the others are to be left out.
  std::optional<std::vector<std::size_t>> labelled;
};

/// With no label column, it looks for columns of 1 and 0, true and false, or yes and no that have
/// no role, and warns of what it found.
void seek_one_hot(const Table& table, ColumnRoles& roles, const ReadOptions& options,
                  Schema& schema);

Listing read_listing(Table& table, ColumnRoles roles, const ReadOptions& options, Schema& schema);

}  // namespace coverset
