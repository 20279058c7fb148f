// Which class each of a classifier's columns is for.
#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"
#include "input/column_names.h"
#include "input/value_columns.h"

namespace coverset {
namespace {

/// Columns that hint at their classes must not be paired with them by position.
void refuse_near_names(std::span<const std::string> names, std::span<const std::string> labels,
                       const std::string& origin) {
  constexpr std::size_t shortest_hint = 3;
  for (std::size_t c = 0; c < names.size(); ++c) {
    const auto hints_at = [&](const std::string& label) {
      return label.size() >= shortest_hint &&
             column_key(names[c]).find(column_key(label)) != std::string::npos;
    };
    if (std::ranges::none_of(labels, hints_at) || (c < labels.size() && hints_at(labels[c])))
      continue;
    fail(
        "{}: its columns ({}) are neither named as the labels ({}) nor in their order. Rename "
        "them, or give `classes` in the columns' order",
        origin, listed(names), listed(labels));
  }
}

std::vector<std::string> known_classes(const ValueSearch& search, const Given& given,
                                       std::span<const std::string> labels) {
  if (!given.classes.empty()) return given.classes;
  if (!search.needs.classes.empty())
    return {search.needs.classes.begin(), search.needs.classes.end()};
  if (labels.empty() && search.roles.label)
    labels = search.table->columns()[*search.roles.label].sample;
  std::vector<std::string> known = sorted_distinct(labels);
  if (lists_findings(known)) {
    known = given.label_columns.empty() ? sorted_distinct(findings_in(known)) : given.label_columns;
    std::erase_if(known, means_no_finding);
  }
  std::erase_if(known, says_missing);
  return known;
}

/// None if the columns are only counted, or are a matrix's and say nothing.
std::vector<std::string> classes_of(const std::vector<std::string>& names,
                                    std::span<const std::string> known, const ValueSearch& search,
                                    const Given& given, const std::string& origin) {
  std::vector<std::string> bare = without_common_prefix(names);
  const bool counted = is_family(names) && (split_prefix(names[0]).first.empty() || bare[0] == "0");
  for (std::vector<std::string> classes : {names, bare}) {
    const NameIndex index(classes);
    const auto lacking = std::ranges::find_if(known, [&](auto& name) { return !index.find(name); });
    if (lacking == known.end() && !known.empty()) {
      for (const std::string& name : known) classes[index.find(name).value_or(0)] = name;
      return classes;
    }
    if (!search.needs.classes.empty() && !counted &&
        std::ranges::any_of(known, [&](auto& name) { return index.find(name).has_value(); }))
      fail("{}: it has no column for the class `{}`, which is one of the predictor's. It has: {}",
           origin, *lacking, listed(search.table->names()));
  }
  if (counted || !given.classes.empty()) return {};
  if (!split_prefix(names[0]).first.empty()) return bare;
  if (!search.all_values) return names;
  refuse_near_names(names, known, origin);
  return {};
}

/// The file may declare its label's classes, in the order of outputs that have no names.
void name_as_declared(const ValueSearch& search, Schema& schema) {
  if (!search.roles.label || schema.content == Content::features || !schema.classes.empty()) return;
  const std::vector<std::string>& classes = search.table->columns()[*search.roles.label].classes;
  if (classes.size() == schema.width) schema.classes = classes;
}

}  // namespace

void name_values(const ValueSearch& search, std::span<const std::size_t> values, const Given& given,
                 std::span<const std::string> labels, Schema& schema) {
  if (search.table->columns()[values[0]].list_length > 0) return name_as_declared(search, schema);
  const std::vector<std::string> names = pick(search.table->names(), values);
  const bool are_outputs = schema.content != Content::features && names.size() > 1;
  if (are_outputs && !std::ranges::equal(names, search.needs.columns))
    schema.classes =
        classes_of(names, known_classes(search, given, labels), search, given, schema.origin);
  name_as_declared(search, schema);
  // A matrix keeps its own order, which a bare array may then have too.
  const bool is_fitted_matrix = search.all_values && !search.needs.content;
  if (!schema.classes.empty() ||
      (!is_fitted_matrix && (are_outputs || (names.size() > 1 && is_family(names)))))
    return;
  schema.provenance.columns = names;
}

}  // namespace coverset
