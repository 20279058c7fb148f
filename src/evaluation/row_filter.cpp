#include "evaluation/row_filter.h"

#include "base/fail.h"
#include "base/text.h"
#include "conformal/fitted.h"
#include "data/rows.h"
#include "grouping/unnamed_patients.h"
#include "wording/phrases.h"

namespace coverset {

TestRowFilter::TestRowFilter(const Predictor& predictor, const Schema& schema, GroupNames names)
    : predictor_(predictor),
      schema_(schema),
      names_(names),
      support_(fitted_of(predictor).saved.training.features, predictor.summary().blocks),
      finder_(support_.view(), fitted_of(predictor).saved.training.groups,
              fitted_of(predictor).saved.training.labels) {}

bool TestRowFilter::passes(const Rows& rows, std::size_t row, Evaluation& result) {
  if (row == 0)
    near_copies_ = finder_.find(BalancedRows(rows.values, predictor_.summary().blocks).view());
  if (row == 0 && rows.first == 0) {
    if (auto text = describe_unnamed_patients(schema_, rows))
      result.warnings.push_back(std::move(*text));
  }
  const bool has_group = !group_of(rows, row).empty();
  any_group_ = any_group_ || has_group;
  if (!rows.readable(row)) {
    result.unreadable.push_back(locate(schema_, rows, row) + ": " + rows.problems[row]);
  } else if (schema_.content == Content::features && predictor_.in_support(rows.values.row(row))) {
    ++result.support_rows;
  } else if (has_group && names_ == GroupNames::shared &&
             predictor_.in_support_group(rows.groups[row])) {
    ++result.support_group_rows;
    shared_groups_.insert(group_key(rows.groups[row]));
  } else if (near_copies_[row] != 0) {
    ++result.near_copy_rows;
  } else {
    return true;
  }
  return false;
}

void TestRowFilter::finish(std::size_t rows, Evaluation& result) const {
  constexpr std::string_view remedy =
      "If the same ids mean different patients in the two files, give ‹independent_groups›"_marked;
  result.support_groups = shared_groups_.size();
  if (result.overall.rows == 0) {
    fail(
        "{}: no row is left to evaluate: of {}, {} are in the support set{} and {} cannot be "
        "read{}",
        schema_.origin, rows, result.support_rows,
        result.near_copy_rows == 0
            ? ""
            : fmt::format(", {} are near-copies of its rows", result.near_copy_rows),
        result.unreadable.size(),
        shared_groups_.empty()
            ? ""
            : fmt::format(", and {} share a group with it. {}", result.support_group_rows, remedy));
  }
  std::vector<std::string>& warnings = result.warnings;
  if (result.support_rows > 0)
    warnings.push_back(
        fmt::format("{} rows are also in the support set, and were left out", result.support_rows));
  if (result.near_copy_rows > 0)
    warnings.push_back(
        fmt::format("{} rows are near-copies of rows in the support set, and were left out",
                    result.near_copy_rows));
  if (!shared_groups_.empty()) {
    warnings.push_back(fmt::format(
        "{} rows belong to {} groups that are also in the support set, and were left out. {}",
        result.support_group_rows, result.support_groups, remedy));
  }
  const Summary& summary = predictor_.summary();
  if (result.new_source_rows > 0)
    warnings.push_back(describe_new_sources(summary, result.new_source_rows));
  if (names_ == GroupNames::independent || !uses_groups(summary)) return;
  constexpr std::string_view risk =
      "If they share patients with the support set, coverage will look better than it is";
  if (fitted_of(predictor_).saved.group_hashes.hashes.empty()) {
    warnings.push_back(
        fmt::format("the predictor has no record of its groups, so these rows are not checked "
                    "against them. {}. Fit it again to have that checked",
                    risk));
  } else if (!any_group_ && groups_repeat(summary)) {
    warnings.push_back(fmt::format("{}: its rows name no groups. {}", schema_.origin, risk));
  }
}

}  // namespace coverset
