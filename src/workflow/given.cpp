#include "workflow/given.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/sources.h"
#include "input/column_names.h"
#include "input/group_rule.h"

namespace coverset::workflow {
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

}  // namespace

bool has_row_columns(const Given& given) {
  return !given.labels.empty() || !given.groups.empty() || !given.sources.empty() ||
         !given.slide_ids.empty() || !given.ids.empty();
}

bool changes_anything(const Given& given) {
  return has_row_columns(given) || !given.source.empty() || !given.classes.empty() ||
         !given.prototypes.empty();
}

void give(const Given& given, Schema& schema) {
  if (!given.classes.empty()) schema.classes = given.classes;
  if (!given.labels.empty() || !given.label_columns.empty())
    schema.label_columns = given.label_columns;
  if (given.prototypes.empty()) return;
  schema.prototypes = given.prototypes;
  schema.logit_scale = given.logit_scale;
}

void give(const Given& given, const Schema& schema, Rows& rows, std::size_t count) {
  const auto replace = [&](const char* name, const auto& column, auto& own) {
    if (column.empty()) return;
    if (column.size() != count)
      fail("{}: it has {} rows, and {} {} are given; each row needs one", schema.origin, count,
           column.size(), name);
    own = column;
  };
  replace("labels", given.labels, rows.labels);
  replace("groups", given.groups, rows.groups);
  replace("sources", given.sources, rows.sources);
  replace("slides", given.slide_ids, rows.slide_ids);
  replace("ids", given.ids, rows.ids);
  if (!given.ids.empty() && rows.groups.empty()) {
    Schema unheard;
    GroupRule({.labelled = false}).apply(unheard, rows, count);
  }
  if (!given.source.empty()) name_source(schema, rows, count, given.source);
}

void name_columns(const std::vector<std::string>& names, Dataset& data) {
  Schema& schema = data.schema;
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (!seen.insert(name).second) fail("{}: two columns are named `{}`", schema.origin, name);
  }
  if (schema.content != Content::features) {
    std::vector<std::string> labels = schema.classes;
    if (labels.empty() && lists_findings(data.rows.labels)) {
      labels = schema.label_columns.empty() ? sorted_distinct(findings_in(data.rows.labels))
                                            : schema.label_columns;
      std::erase_if(labels, means_no_finding);
    }
    if (labels.empty()) labels = sorted_distinct(data.rows.labels);
    std::vector<std::string> bare(names.size());
    std::ranges::transform(names, bare.begin(), class_in_name);
    for (std::vector<std::string> classes : {names, bare}) {
      const NameIndex index(classes);
      if (!std::ranges::all_of(labels,
                               [&](const auto& label) { return index.find(label).has_value(); }))
        continue;
      for (const std::string& label : labels) classes[index.find(label).value_or(0)] = label;
      schema.classes = std::move(classes);
      return;
    }
    if (schema.classes.empty()) refuse_near_names(names, labels, schema.origin);
  }
  schema.provenance.columns = names;
}

}  // namespace coverset::workflow
