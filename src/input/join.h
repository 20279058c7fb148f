#pragma once

#include "input/audit_labels.h"
#include "input/pairing.h"

namespace coverset {

/// The table of labels, groups or sources that is kept apart from the rows. Null if there is none.
std::unique_ptr<Table> open_second_table(Asked& asked);

/// Gives rows what their partners in that table say of them.
struct Join {
  /// Takes each batch.
  void add_to(Schema& schema, Rows& rows, const RowsToPair& batch);

  Pairing pairing;
  std::string group_name;      ///< Of the table's column, if it has one.
  bool own_groups_win;         ///< The table's are narrower, as slides are than patients.
  bool groups_by_key = false;  ///< Rows share partners and have no other groups.
  std::optional<AuditLabels> audit = {};  ///< In place of the pairing.
};

}  // namespace coverset
