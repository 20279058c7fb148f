#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "input/column_roles.h"
#include "input/matcher.h"

// The columns by which rows could find their partners in a second table.
namespace coverset {

/// A table, and what its columns are for. The input's own may be null.
struct JoinSide {
  const Table* table;
  ColumnRoles& roles;
};

struct JoinKey {
  /// What it is of the input's rows. A `column` is one of their `others`.
  enum class Own { ids, paths, slides, patients, column };
  enum class Rank {
    certain,      ///< Partners must agree in it.
    likely,       ///< They must if most rows find one by it.
    last_resort,  ///< It is used only if no other finds any.
    detail        ///< It is no key, but may tell apart the rows that share one.
  };

  Own own;
  std::string own_name;
  std::size_t their_column;
  std::string their_name;
  Rank rank;
  bool names_files = false;   ///< So a name may lack its ending or its first folders.
  bool takes_numbers = true;  ///< Otherwise they could match by chance.
};

/// Reserves the input's columns that are evidently keys, so that none is taken for a feature.
void reserve_keys(const JoinSide& own, const JoinSide& theirs, const Asked& asked,
                  const Needs& needs);

/// The best first. It adds the columns that they need to each side's `others`. Throws InputError if
/// `join` names a column that is not there.
std::vector<JoinKey> find_keys(const JoinSide& own, const JoinSide& theirs, Asked& asked,
                               std::span<const std::size_t> values);

/// The columns that tell its rows or its patients apart.
std::vector<std::string> key_names(const JoinSide& side, std::span<const std::size_t> values = {});

/// Finds rows by their cells in one column, which must outlive it.
class KeyIndex {
 public:
  KeyIndex(std::span<const std::string> cells, bool names_files);

  /// The first row with each spelling that fits. There are several only for a loose match.
  std::vector<std::size_t> find(const std::string& cell);
  std::size_t first_like(std::size_t row) const { return firsts_[row]; }
  /// The rows with the same cell as that first one.
  std::vector<std::size_t> rows_like(std::size_t first) const;
  bool has_repeats() const { return !later_.empty(); }

 private:
  bool names_files_;
  std::vector<std::string> keys_;
  Matcher matcher_;
  std::vector<std::size_t> firsts_;
  std::unordered_map<std::size_t, std::vector<std::size_t>> later_;
};

}  // namespace coverset
