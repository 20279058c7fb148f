#include "data/classes.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/dataset.h"
#include "coverset/limits.h"
#include "data/account.h"
#include "data/findings.h"
#include "data/rows.h"

namespace coverset {
namespace {

std::string without_spaces(std::string name) {
  std::erase(name, ' ');
  return name;
}

std::string loose_key(std::string_view name) { return as_integer(without_spaces(folded(name))); }

/// Without 1.0 where there is also 1.
std::vector<std::string> distinct_numbers_once(std::span<const std::string> labels) {
  std::vector<std::string> names = sorted_distinct(labels);
  std::set<std::string> seen;
  std::erase_if(names, [&](const auto& name) { return !seen.insert(as_integer(name)).second; });
  return names;
}

/// The most frequent spelling of each label, sorted.
std::vector<std::string> merged(std::span<const std::string> labels) {
  std::map<std::string_view, std::size_t> counts;
  for (const std::string& label : labels) ++counts[label];
  std::map<std::string, std::string_view> spellings;
  for (const auto& [label, count] : counts) {
    auto& best = spellings.try_emplace(loose_key(label), label).first->second;
    if (count > counts[best]) best = label;
  }
  std::vector<std::string> names;
  names.reserve(spellings.size());
  for (const auto& [key, spelling] : spellings) names.emplace_back(spelling);
  return sorted_distinct(names);
}

/// Integer labels with no list of classes are column numbers, if they can be.
std::vector<std::string> name_columns(const Schema& schema, std::vector<std::string> labels,
                                      std::size_t columns) {
  if (labels.size() == columns) return labels;
  std::vector<std::string> numbers(columns);
  for (std::size_t c = 0; c < columns; ++c) numbers[c] = std::to_string(c);
  const NameIndex index(numbers);
  if (!std::ranges::all_of(labels,
                           [&](const auto& label) { return index.find(label).has_value(); })) {
    fail("{}: the {} labels ({}) do not match the {} classes of the {}", schema.origin,
         labels.size(), listed(labels), columns,
         schema.content == Content::features
             ? "prototypes; add a `classes` array"
             : "columns; add a `classes` array, or name a table's columns like prob_mel");
  }
  return numbers;
}

void check_names(const Schema& schema, const Rows& rows, std::span<const std::string> classes) {
  const auto where = [&](const std::string& name) {
    const auto row = std::ranges::find(rows.labels, name);
    if (row == rows.labels.end()) return schema.origin;
    return locate(schema, rows, static_cast<std::size_t>(row - rows.labels.begin()));
  };
  std::map<std::string, const std::string*> spellings;
  for (const std::string& name : classes) {
    if (!is_printable(name)) {
      fail("{}: the class name {:?} is not printable UTF-8 text", where(name), name);
    }
    if (name.find('|') != std::string::npos)
      fail("{}: the class name '{}' has a |, which separates labels", where(name), name);
    const auto [first, is_new] = spellings.try_emplace(without_spaces(folded(name)), &name);
    if (!is_new) {
      fail(
          "{}: '{}' and '{}' differ at most in letter case, spacing or Unicode form. If they are "
          "one class, {}; otherwise rename one",
          where(name), name, *first->second,
          schema.classes.empty() ? "give ‹merge_labels›"_marked : "list it once");
    }
  }
}

}  // namespace

NameIndex::NameIndex(std::span<const std::string> names) {
  for (std::int32_t c = 0; const std::string& name : names) indices_.emplace(folded(name), c++);
  for (std::int32_t c = 0; const std::string& name : names) indices_.emplace(loose_key(name), c++);
}

std::optional<std::int32_t> NameIndex::find(std::string_view name) const {
  auto found = indices_.find(folded(name));
  if (found == indices_.end()) found = indices_.find(loose_key(name));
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

std::string column_key(std::string_view name) {
  std::string key = folded(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '-' || c == '_'; });
  return key;
}

std::vector<std::string> class_names(const Schema& schema, const Rows& rows) {
  const bool findings = are_findings(schema, rows);
  const std::size_t columns = schema.content != Content::features ? schema.width
                              : findings                          ? 0
                                                                  : schema.prototypes.rows();
  std::vector<std::string> classes =
      schema.classes.empty() && findings ? schema.label_columns : schema.classes;
  const bool declared = !classes.empty();
  if (!declared) {
    const std::vector<std::string> parts =
        findings ? findings_in(rows.labels) : std::vector<std::string>();
    const auto& names = findings ? parts : rows.labels;
    classes = schema.merge_labels ? merged(names) : distinct_numbers_once(names);
  }
  if (findings && !(declared && classes.size() == columns))
    std::erase_if(classes, means_no_finding);
  if (!declared && columns > 0) classes = name_columns(schema, std::move(classes), columns);
  if (classes.size() > limits::classes) {
    fail("{}: {} classes exceed the limit of {}", schema.origin, classes.size(), limits::classes);
  }
  if (columns > 0 && classes.size() != columns) {
    fail("{}: it names {} classes, but has {} {}", schema.origin, classes.size(), columns,
         schema.content == Content::features ? "prototypes" : "columns");
  }
  check_names(schema, rows, classes);
  return classes;
}

bool says_cannot_tell(std::string_view label) {
  // Folding every label would slow a large input.
  return label.size() >= 10 && (label[0] | ' ') == 'c' &&
         column_key(label) == column_key(cannot_tell_label);
}

void leave_out_untold(Schema& schema, Rows& rows) {
  auto told = every_index(rows.labels.size());
  const std::size_t untold =
      std::erase_if(told, [&](std::size_t i) { return says_cannot_tell(rows.labels[i]); });
  if (untold == 0) return;
  if (told.empty()) fail("{}: every label is `{}`", schema.origin, cannot_tell_label);
  rows = select(rows, told);
  if (schema.content == Content::features && schema.prototypes.empty())
    std::erase_if(schema.classes, says_cannot_tell);
  count_left_out(schema.account, schema.pooled ? "cannot-tell bags" : "cannot-tell rows", untold);
  if (!schema.pooled) schema.account.rows -= std::min(untold, schema.account.rows);
}

void check_has_labels(const Schema& schema, const Rows& rows) {
  if (rows.labels.empty()) {
    fail(
        "{}: it has no labels. Put each class's images in its own subfolder, add a `label` column "
        "or a `labels` array, or give ‹label_column=NAME› or ‹labels=FILE›",
        schema.origin);
  }
}

void check_is_one_class(const Schema& schema, const Rows& rows, std::size_t row) {
  const std::string& label = rows.labels[row];
  if (trimmed(label).empty()) fail("{}: it has no label", locate(schema, rows, row));
  if (lists_findings(rows.labels))
    fail(
        "{}: its label is {:?}, and this needs exactly one class for each row, not findings. "
        "‹single_label› leaves out the rows with several or none",
        locate(schema, rows, row), label);
}

std::vector<std::int32_t> label_indices(const Schema& schema, const Rows& rows,
                                        std::span<const std::string> classes) {
  check_has_labels(schema, rows);
  const NameIndex index(classes);
  std::vector<std::int32_t> indices;
  indices.reserve(rows.labels.size());
  for (const std::string& label : rows.labels) {
    const auto found = index.find(label);
    if (!found) {
      check_is_one_class(schema, rows, indices.size());
      fail("{}: unknown label {:?}; the classes are {}", locate(schema, rows, indices.size()),
           label, listed_for(label, classes));
    }
    indices.push_back(*found);
  }
  return indices;
}

}  // namespace coverset
