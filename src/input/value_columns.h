#pragma once

#include "input/column_roles.h"

namespace coverset {

struct ValueSearch {
  const Table* table;
  ColumnRoles& roles;
  Asked& asked;
  const Needs& needs;
  const std::filesystem::path& root;
  bool all_values;  ///< Every column that has no role is one.
};

/// The columns that hold a table's features, probabilities or logits, in the order to read them.
/// Fills in the schema's content and width, and warns of each numeric column that it left out or
/// took on trust. None, with the schema unchanged, if the table is a manifest.
std::vector<std::size_t> find_values(const ValueSearch& search, Schema& schema);

/// Those that `find_values` would take with no options, if the table also had a column of paths.
std::vector<std::size_t> values_beside_paths(const Table& table, ColumnRoles roles);

/// Takes their names for the classes, if they are a classifier's columns and name those. Otherwise
/// it records any names by which new rows can be matched. `labels` replace the table's own.
void name_values(const ValueSearch& search, std::span<const std::size_t> values, const Given& given,
                 std::span<const std::string> labels, Schema& schema);

}  // namespace coverset
