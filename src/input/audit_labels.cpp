#include "input/audit_labels.h"

#include <algorithm>
#include <ranges>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/bags.h"
#include "data/rows.h"

namespace coverset {

AuditLabels::AuditLabels(const LabelOrigin& audit, const Needs& needs)
    : audit_(audit), per_(needs.per), shared_(needs.shared_cases) {
  for (std::size_t k = 0; const AuditCase& one : audit.cases) {
    (shared_ ? *shared_ : own_).try_emplace(one.key, false);
    by_key_.emplace(one.key, k);
    by_id_.emplace(one.id, k++);
  }
}

const AuditCase* AuditLabels::case_of(const Schema& schema, const Rows& rows,
                                      std::size_t row) const {
  const bool has_features = schema.content == Content::features && row < rows.size();
  if (has_features) {
    if (const auto found = by_key_.find(log_key(rows.values.row(row))); found != by_key_.end())
      return &audit_.cases[found->second];
  }
  const auto named = [&](std::string_view name) {
    const auto found = name.empty() ? by_id_.end() : by_id_.find(std::string(name));
    return found == by_id_.end() ? nullptr : &audit_.cases[found->second];
  };
  // Every file has a row 7, so for features a number is no evidence.
  const AuditCase* found =
      has_features && parse_number(rows.id(row)) ? nullptr : named(rows.id(row));
  if (found == nullptr && per_) found = named(bag_of(rows, row, *per_));
  return found;
}

void AuditLabels::add_to(Schema& schema, Rows& rows, std::size_t count, bool is_last) {
  std::vector<std::string> groups(count);
  rows.labels.assign(count, "");
  for (std::size_t i = 0; i < count; ++i) {
    const AuditCase* const found = case_of(schema, rows, i);
    if (found == nullptr) continue;
    rows.labels[i] = found->label;
    groups[i] = found->group;
    (shared_ ? *shared_ : own_)[found->key] = true;
  }
  if (rows.groups.empty() && !std::ranges::all_of(groups, &std::string::empty)) {
    rows.groups = std::move(groups);
    schema.account.patients_from = audit_.table;
  }
  schema.account.labels_from = "the audit " + audit_.table;
  if (is_last) check_all_met(own_, schema.origin);
}

void check_all_met(const MetCases& cases, const std::string& origin) {
  const auto lacking = std::ranges::count(cases | std::views::values, false);
  if (lacking == 0) return;
  fail(
      "{}: it lacks {} of the {} cases of the audit. An audit counts only while it is whole, so "
      "give all the rows that were logged",
      origin, lacking, cases.size());
}

}  // namespace coverset
