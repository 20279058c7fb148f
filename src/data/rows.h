#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "coverset/dataset.h"

namespace coverset {

inline constexpr std::array text_columns{&Rows::labels,   &Rows::groups, &Rows::sources,
                                         &Rows::ids,      &Rows::paths,  &Rows::slide_ids,
                                         &Rows::problems, &Rows::copy_of};

/// As `select`, without their values.
Rows select_details(const Rows& rows, std::span<const std::size_t> indices);

/// Puts each column that `others` has, and its values, in the place of the rows' own.
void replace_details(Rows& rows, Rows others);

inline void warn(Schema& schema, const std::string& text) {
  schema.warnings.push_back(schema.origin + ": " + text);
}

/// The file and row, for the start of a message.
std::string locate(const Schema& schema, const Rows& rows, std::size_t row);

/// Throws InputError unless the rows have the schema's width and their columns are equally long.
void check_shape(const Schema& schema, const Rows& rows);

/// Throws InputError at the first readable row that is not finite, is a zero feature or is not a
/// probability distribution. For findings, each probability stands alone.
void check_values(const Schema& schema, const Rows& rows, bool findings = false);

/// The same, and also for a row that is unreadable.
void check_every_row(const Schema& schema, const Rows& rows, bool findings = false);

/// By which a log knows a row again. It is part of the log's format.
std::uint64_t log_key(std::span<const float> values, std::uint64_t seed = 0);

/// Whether a cell is empty, or is NA, #N/A or the like.
bool says_missing(std::string_view cell);

/// The row's group, or nothing if it names none.
std::string_view group_of(const Rows& rows, std::size_t row);

/// Finds an id that stands on several rows of one source. That is either one image twice, or a
/// patient's id in the wrong column, unless those rows are one group and differ in their values or
/// agree in their label.
class RepeatedIds {
 public:
  /// Takes the batches of one input. The first time that it finds one, says where, and what to do.
  std::optional<std::string> find(const Schema& schema, const Rows& rows);

 private:
  struct Hashes {
    std::size_t group;
    std::size_t values;
    std::size_t label;
  };
  std::unordered_map<std::size_t, Hashes> first_rows_;  // By a hash of the source and id.
  bool found_ = false;
};

}  // namespace coverset
