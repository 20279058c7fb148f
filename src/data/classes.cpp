#include "data/classes.h"

#include <algorithm>
#include <array>
#include <set>

#include "coverset/dataset.h"
#include "coverset/limits.h"
#include "data/fail.h"
#include "data/text.h"

namespace coverset {
namespace {

/// Integer labels with no list of classes are column numbers, if they can be.
std::vector<std::string> name_columns(const Schema& schema, std::vector<std::string> labels,
                                      std::size_t columns) {
  if (labels.size() == columns) return labels;
  std::vector<std::string> numbers(columns);
  for (std::size_t c = 0; c < columns; ++c) numbers[c] = std::to_string(c);
  const NameIndex index(numbers);
  if (!std::ranges::all_of(labels,
                           [&](const auto& label) { return index.find(label).has_value(); })) {
    fail("{}: the {} labels ({}) do not match the {} classes of the {}; add a `classes` array",
         schema.origin, labels.size(), listed(labels), columns,
         schema.content == Content::features ? "prototypes" : "columns");
  }
  return numbers;
}

void check_names(const Schema& schema, const Rows& rows, std::span<const std::string> classes) {
  const auto where = [&](const std::string& name) {
    const auto row = std::ranges::find(rows.labels, name);
    if (row == rows.labels.end()) return schema.origin;
    return locate(schema, rows, static_cast<std::size_t>(row - rows.labels.begin()));
  };
  const NameIndex index(classes);
  for (std::int32_t c = 0; const std::string& name : classes) {
    if (!is_printable(name)) {
      fail("{}: the class name {:?} is not printable UTF-8 text", where(name), name);
    }
    if (name.find('|') != std::string::npos) {
      fail("{}: the class name '{}' has a |, which separates the labels of a set", where(name),
           name);
    }
    if (const std::int32_t first = index.find(name).value_or(c); first != c) {
      fail(
          "{}: '{}' and '{}' differ at most in letter case, spacing or Unicode form; give a class "
          "one name",
          where(name), name, classes[first]);
    }
    ++c;
  }
}

}  // namespace

NameIndex::NameIndex(std::span<const std::string> names) {
  for (std::int32_t c = 0; const std::string& name : names) indices_.emplace(folded(name), c++);
}

std::optional<std::int32_t> NameIndex::find(std::string_view name) const {
  const auto found = indices_.find(folded(name));
  if (found == indices_.end()) return std::nullopt;
  return found->second;
}

std::vector<std::string> sorted_distinct(std::span<const std::string> labels) {
  std::set<std::string> distinct(labels.begin(), labels.end());
  distinct.erase("");
  std::vector<std::string> sorted(distinct.begin(), distinct.end());
  if (std::ranges::all_of(sorted, [](const auto& x) { return parse_number(x).has_value(); })) {
    std::ranges::stable_sort(sorted, {}, [](const auto& x) { return parse_number(x); });
  }
  return sorted;
}

std::span<const std::string_view> group_column_names() {
  static constexpr auto names = std::to_array<std::string_view>(
      {"group", "groups", "groupid", "patient", "patientid", "subject", "subjectid", "caseid",
       "slide", "slideid", "lesionid"});
  return names;
}

std::string column_key(std::string_view name) {
  std::string key = folded(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  return key;
}

std::vector<std::string> class_names(const Schema& schema, const Rows& rows) {
  const std::size_t columns =
      schema.content == Content::features ? schema.prototypes.rows() : schema.width;
  std::vector<std::string> classes = schema.classes;
  if (classes.empty()) {
    classes = sorted_distinct(rows.labels);
    if (columns > 0) classes = name_columns(schema, std::move(classes), columns);
  }
  if (classes.size() > limits::classes) {
    fail("{}: {} classes pass the limit of {}", schema.origin, classes.size(), limits::classes);
  }
  if (columns > 0 && classes.size() != columns) {
    fail("{}: it names {} classes, but has {} {}", schema.origin, classes.size(), columns,
         schema.content == Content::features ? "prototypes" : "columns");
  }
  check_names(schema, rows, classes);
  return classes;
}

std::vector<std::int32_t> label_indices(const Schema& schema, const Rows& rows,
                                        std::span<const std::string> classes) {
  if (rows.labels.empty()) {
    fail("{}: it has no labels. Give one subfolder a class, a `label` column or a `labels` array",
         schema.origin);
  }
  const NameIndex index(classes);
  std::vector<std::int32_t> indices;
  indices.reserve(rows.labels.size());
  for (const std::string& label : rows.labels) {
    const auto found = index.find(label);
    if (!found) {
      const std::string where = locate(schema, rows, indices.size());
      if (trimmed(label).empty()) fail("{}: it has no label", where);
      fail("{}: unknown label {:?}; the classes are {}", where, label, listed(classes));
    }
    indices.push_back(*found);
  }
  return indices;
}

}  // namespace coverset
