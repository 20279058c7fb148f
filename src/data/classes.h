#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace coverset {

/// Finds a class or source by name, whatever its letter case.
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

/// The names that hospitals' tables give to the column of rows that are not independent, with
/// the widest grouping first. They are folded and have no spaces, hyphens or underscores.
std::span<const std::string_view> group_column_names();

/// A column's name in the form of `group_column_names`.
std::string column_key(std::string_view name);

}  // namespace coverset
