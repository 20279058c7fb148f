#pragma once

#include "input/column_roles.h"
#include "input/join.h"
#include "input/value_columns.h"

namespace coverset {

/// What each column of a listing, and of any second table, is for.
struct Layout {
  /// Fills in what the columns say of the listing's schema. A second table that goes with a folder
  /// becomes the listing's own.
  Layout(Listing& listing, Asked& asked, const Given& given, const Needs& needs);

  ColumnRoles roles;
  std::vector<std::size_t> values;  ///< Empty unless the listing's table holds them.
  std::optional<Join> join;
  bool relabels = false;  ///< What is given, or the second table, has the labels.
  bool groups_are_narrow = false;

 private:
  /// Whether the listing's table holds values or names files, and in which columns.
  void find_rows(Listing& listing, const ValueSearch& search);
};

}  // namespace coverset
