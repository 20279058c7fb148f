#pragma once

#include <unordered_map>

#include "input/column_roles.h"
#include "input/matcher.h"

namespace coverset {

/// The table of labels, groups or sources that is kept apart from the rows. Null if there is none.
std::unique_ptr<Table> open_second_table(Asked& asked);

/// Gives rows what that table says of them.
class Join {
 public:
  /// It reads the whole table. A bare list has its first label where a header would be.
  Join(Table& table, const ColumnRoles& roles, bool is_bare_list);

  /// Takes each batch: `count` of the input's `size` rows, from the one at `first`. Throws
  /// InputError for a row that has no partner, or more than one.
  void add_to(const Schema& schema, Rows& rows, std::size_t first, std::size_t count,
              std::size_t size, bool keyless);

  const Rows& rows() const { return rows_; }

 private:
  std::size_t partner_of(const Schema& schema, const Rows& rows, std::size_t row);

  std::string origin_;
  Rows rows_;
  std::size_t size_;
  std::vector<Matcher> matchers_;
  std::unordered_map<std::size_t, std::size_t> repeats_;  // A later row with the same name.
};

}  // namespace coverset
