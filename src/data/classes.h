#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "coverset/dataset.h"

namespace coverset {

/// Finds a class or source by name, whatever its letter case and spacing. 1.0 finds 1.
class NameIndex {
 public:
  explicit NameIndex(std::span<const std::string> names);
  std::optional<std::int32_t> find(std::string_view name) const;

 private:
  std::unordered_map<std::string, std::int32_t> indices_;
};

/// The distinct non-empty labels, in the order that NumPy's `unique` would give: by value if all
/// are numbers, else by code point.
std::vector<std::string> sorted_distinct(std::span<const std::string> labels);

/// A column's name as it is compared: folded, with no spaces, hyphens or underscores.
std::string column_key(std::string_view name);

/// The declared classes or findings, else those in the labels, sorted. Throws InputError for names
/// that could not be told apart in a result.
std::vector<std::string> class_names(const Schema& schema, const Rows& rows);

/// Whether it is `cannot_tell_label`, in any letter case and spacing.
bool says_cannot_tell(std::string_view label);

/// Takes out the rows with that label, and counts them in the account. They need no values.
void leave_out_untold(Schema& schema, Rows& rows);

/// Throws InputError if the rows have none.
void check_has_labels(const Schema& schema, const Rows& rows);

/// For a row whose label is no known class. Throws InputError if it has none, or the rows have
/// findings.
void check_is_one_class(const Schema& schema, const Rows& rows, std::size_t row);

/// Each label's index in `classes`, whatever its letter case. Throws InputError for a missing or
/// unknown label.
std::vector<std::int32_t> label_indices(const Schema& schema, const Rows& rows,
                                        std::span<const std::string> classes);

}  // namespace coverset
