#include "input/group_rule.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "data/account.h"
#include "data/rows.h"
#include "grouping/name_fields.h"

namespace coverset {
namespace {

constexpr std::string_view by_folder = "folder";

/// The first capture that took part in the match.
std::string capture(const RE2& pattern, const std::string& text) {
  // Asking for no capture first is several times quicker where, as usual, there is no match.
  if (!RE2::PartialMatch(text, pattern)) return {};
  std::vector<re2::StringPiece> captures(pattern.NumberOfCapturingGroups() + 1);
  pattern.Match(text, 0, text.size(), RE2::UNANCHORED, captures.data(),
                static_cast<int>(captures.size()));
  const auto found =
      std::find_if(captures.begin() + 1, captures.end(), [](auto one) { return !one.empty(); });
  return found == captures.end() ? "" : std::string(*found);
}

const RE2& tcga_patient() {
  static const RE2 pattern(R"((?i)(TCGA-[A-Z0-9]{2}-[A-Z0-9]{4})(?:[^A-Z0-9]|$))");
  return pattern;
}

std::string named_patient(const std::string& path) {
  static const RE2 patient_folder(R"((?i)(?:^|/)(patient[_ -]?\d+)/)");
  const std::string barcode = capture(tcga_patient(), path);
  return barcode.empty() ? capture(patient_folder, path) : barcode;
}

std::string by_convention(const std::string& path) {
  if (std::string patient = named_patient(path); !patient.empty()) return patient;
  // Only where nothing else may be the patient: no second number, no numbered folder but a grade's,
  // and no PatientID of DICOM's.
  static const RE2 eye(R"((?i)(?:^|(?:^|/)(?:[^/\d]*|\d)/)([^/\d]*\d+)[_ .-]?(?:left|right|od|os))"
                       R"((?:[_ -]?eye)?(?:[._](?:jpe?g|png|tiff?|bmp|webp))?(?:\.rf\.[^/]+)?$)");
  // It comes last, since a patient may have several originals.
  static const RE2 original(roboflow_original);
  for (const RE2* const pattern : {&eye, &original}) {
    if (std::string group = capture(*pattern, path); !group.empty()) return group;
  }
  return {};
}

/// The first group that `group_in` finds in the row's path, and then in its id.
template <class GroupIn>
std::string in_path_or_id(const Rows& rows, std::size_t row, const GroupIn& group_in) {
  for (const auto* const names : {&rows.paths, &rows.ids}) {
    if (names->empty()) continue;
    if (std::string group = group_in(with_slashes((*names)[row])); !group.empty()) return group;
  }
  return {};
}

}  // namespace

GroupRule::GroupRule(Asked& asked, const Needs& needs, Schema& schema)
    : asked_(asked.use(&ReadOptions::group_by)),
      rule_(asked_.empty() ? needs.group_by : asked_),
      has_own_column_(!asked->group_column.empty()),
      announces_(needs.reads_labels()) {
  if (has_own_column_ && asked->group_column != ReadOptions::none && !asked_.empty() &&
      asked_ != ReadOptions::none)
    fail<OptionError>("‹group_by› and ‹group_column› both say what the groups are; give one");
  if (asked->group_column == ReadOptions::none && asked_.empty())
    asked_ = rule_ = ReadOptions::none;
  if (!asked_.empty()) schema.group_by = asked_;
  if (rule_.empty() || rule_ == ReadOptions::none || rule_ == by_folder) return;
  for (const std::string_view prefix : {in_id, in_patient_id}) {
    if (rule_.starts_with(prefix)) searched_ = prefix;
  }
  // RE2 takes linear time, whatever the pattern.
  pattern_ = std::make_shared<RE2>(rule_.substr(searched_.size()), RE2::Quiet);
}

std::string GroupRule::find(const Rows& rows, std::size_t row) const {
  if (searched_ == in_id)
    return rows.ids.empty() ? "" : capture(*pattern_, with_slashes(rows.ids[row]));
  std::string group =
      !searched_.empty() ? "" : in_path_or_id(rows, row, [&](const std::string& path) {
        if (pattern_) return capture(*pattern_, path);
        if (rule_ != by_folder) return std::string();
        return std::string(group_folder(path, rows.labels.empty() ? "" : rows.labels[row]));
      });
  return group.empty() && pattern_ && !patient_ids.empty() ? capture(*pattern_, patient_ids[row])
                                                           : group;
}

std::string GroupRule::asked_group(const Schema& schema, const Rows& rows, std::size_t row) const {
  const std::string& name = rows.paths.empty() ? rows.ids[row] : rows.paths[row];
  if (pattern_ && pattern_->NumberOfCapturingGroups() < 1) {
    fail<OptionError>(
        "‹group_by={}› {}. It must be folder, none, or a regular expression with brackets round "
        "the patient in a name such as {}",
        rule_,
        pattern_->ok() ? "has no capture group in brackets"
                       : "is not a valid regular expression: " + pattern_->error(),
        name);
  }
  if (searched_ == in_patient_id && patient_ids.empty())
    fail("{}: it has no PatientIDs, in which ‹group_by={}› could find the groups", schema.origin,
         rule_);
  std::string group = find(rows, row);
  // Under `folder`, a file that lies loose in its class's folder is a group of its own.
  if (group.empty() && pattern_)
    fail("{}: ‹group_by={}› finds no group in {}", locate(schema, rows, row), rule_,
         searched_ == in_patient_id ? patient_ids[row] : name);
  return group;
}

std::string GroupRule::assumed_group(const Rows& rows, std::size_t row) const {
  // A column of slides' barcodes names their patients too.
  const std::string& own = rows.groups[row];
  if (!own.empty() && has_own_column_) return "";
  if (std::string patient = own.empty() ? "" : capture(tcga_patient(), own); !patient.empty())
    return patient;
  if (own.empty() || searched_ == in_patient_id || own.ends_with('/')) {
    if (std::string group = find(rows, row); !group.empty()) return group;
  }
  if (!own.empty() && !groups_are_narrow) return "";
  return in_path_or_id(rows, row, own.empty() ? by_convention : named_patient);
}

void GroupRule::apply(Schema& schema, Rows& rows, std::size_t count, bool is_whole) {
  if (schema.group_by == ReadOptions::none) return;
  const bool has_names = !rows.ids.empty() || !rows.paths.empty();
  if (!asked_.empty() && count > 0 && !has_names)
    fail("{}: it has no paths or ids, in which ‹group_by› could find the groups", schema.origin);
  if (!has_names && rows.groups.empty()) return;
  const bool had_groups = !rows.groups.empty();
  if (schema.grouped_by_headers) patient_ids = rows.groups;  // As `embed` stored them.
  rows.groups.resize(count);
  std::size_t found = 0;
  for (std::size_t i = 0; i < count; ++i) {
    std::string group = asked_.empty() ? assumed_group(rows, i) : asked_group(schema, rows, i);
    if (group.empty() || (group == rows.groups[i] && asked_.empty())) continue;
    ++found;
    if (asked_.empty() && std::exchange(announces_, false)) {
      schema.warnings.push_back(fmt::format(
          "{}: the patient in each path or id, such as {}, is taken as the group. ‹group_by› gives "
          "another rule, or none"_marked,
          schema.origin, group));
    }
    rows.groups[i] = std::move(group);
  }
  if (found > 0) {
    std::string& from = schema.account.patients_from;
    if (found == count) from.clear();
    credit(from, asked_.empty() ? "the names" : fmt::format("the names, by the rule `{}`", asked_));
    groups_are_narrow = groups_are_narrow && asked_.empty();
  }
  if (had_groups || !std::ranges::all_of(rows.groups, &std::string::empty)) return;
  rows.groups.clear();
  if (asked_ == by_folder && is_whole && count > 0)
    fail("{}: ‹group_by=folder› finds no group in any path, such as {}", schema.origin, rows.id(0));
}

}  // namespace coverset
