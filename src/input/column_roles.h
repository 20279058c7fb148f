#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "input/label_watch.h"

namespace coverset {

/// Which of a table's columns describe its rows.
struct ColumnRoles {
  std::optional<std::size_t> label = {};
  std::vector<std::size_t> marks = {};  ///< Columns of 1, 0 and -1, in place of `label`.
  std::optional<std::size_t> group = {};
  std::optional<std::size_t> source = {};
  std::optional<std::size_t> id = {};
  std::optional<std::size_t> path = {};
  std::optional<std::size_t> slide = {};  ///< It may be the group too.
  std::vector<std::size_t> others = {};   ///< Keys of a join, and columns that a job keeps.
  bool group_is_narrow = false;           ///< It is a slide or a lesion, for want of a patient.
  bool patients_are_elsewhere = false;    ///< The other table of a join gives them.
  bool marks_are_guessed = false;
  std::vector<std::size_t> subgroups = {};  ///< Those of Needs::by that the table has.
  std::set<std::size_t> empty_marks = {};   ///< Guessed ones in which no cell has been read yet.
  /// Those, and any others with a usual name. None is a feature.
  std::set<std::size_t> reserved = {};
  std::shared_ptr<LabelWatch> watch = {};

  bool has_labels() const { return label || !marks.empty(); }
  /// Whether it has something to give to rows, apart from their groups.
  bool describes_rows() const { return has_labels() || source || !subgroups.empty(); }
  void keep(std::size_t column);
  /// As `read_rows` reads them.
  std::vector<std::size_t> in_order() const;
};

/// The input's own table, one whose every column is a value, or the second table.
enum class Side { own, matrix, second };

/// Takes the columns that the options name, if the table has them, and else those with the usual
/// names. What is given needs no column.
ColumnRoles find_roles(const Table& table, Side side, Asked& asked, const Given& given,
                       const Needs& needs);

/// Throws InputError if an option names a column that none of the tables has. Any may be null.
void check_named_columns(std::initializer_list<const Table*> tables, const Asked& asked,
                         const std::string& origin);

/// Warns of what was assumed, and of a column that looks like a patient's id and is not the group.
void warn_of_assumptions(const Table& table, const ColumnRoles& roles, const Asked& asked,
                         Schema& schema);

/// The next rows.
Rows read_rows(Table& table, ColumnRoles& roles, std::size_t count,
               std::span<const std::size_t> values = {});

/// The first of `wanted` that is there. Throws InputError if two columns have that name.
std::optional<std::size_t> find_column(const Table& table, std::span<const std::string> wanted);

std::optional<std::size_t> column_named(const Table& table, const std::string& name);

/// Of a patient, a group or anything else.
bool is_like_an_id(const std::string& name);
bool is_like_a_patient(const std::string& name);
/// Such as a study or a slide.
bool is_like_a_group(const std::string& name);
/// Whether a numeric column is an index, an age or the like.
bool is_metadata_name(const std::string& name);

}  // namespace coverset
