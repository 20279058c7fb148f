// Notices patients that only the files' names give. Rows of one patient that are taken for
// independent void the guarantee, and nothing later would show it.
#include "grouping/unnamed_patients.h"

#include <algorithm>
#include <unordered_set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "grouping/name_fields.h"
#include "grouping/patient_fields.h"

namespace coverset {
namespace {

using Column = std::vector<std::string> Rows::*;

/// The names in one column. One row stands for each group, which may be a slide of a patient who
/// has several. Groups are examined only if they are PatientIDs.
struct Examined {
  Examined(const Rows& rows, Column column) {
    constexpr std::size_t longest_path = 1024;  // Longer text is no file's name.
    const bool are_patient_ids = column == &Rows::groups;
    std::unordered_set<std::string_view> groups;
    std::vector<std::size_t> chosen;
    std::size_t patients = 0;
    for (std::size_t i = 0; i < rows.labels.size(); ++i) {
      const std::string_view group = rows.groups.empty() ? std::string_view() : rows.groups[i];
      if (!group.empty() && !groups.insert(group).second) continue;
      const std::string& text = (rows.*column)[i];
      std::string name = with_slashes(text.size() > longest_path ? "" : text);
      // An original is only one image, so its name is examined as if it had no group.
      const std::size_t copy = name.find(".rf.", name.rfind('/') + 1);
      if (copy != std::string::npos && !group.empty() && name.substr(0, copy).ends_with(group)) {
        name.resize(copy);
        has_copies = true;
      } else if (!group.empty() && !group.ends_with('/')) {  // Nor is a row's folder a patient.
        ++patients;
      }
      if (are_patient_ids) name.resize(std::min(name.find("^^^"), name.size()));  // The issuer.
      chosen.push_back(i);
      names.push_back(std::move(name));
    }
    details = {.labels = pick(rows.labels, chosen), .sources = pick(rows.sources, chosen)};
    if (2 * patients > chosen.size()) sought = Sought::named_so;
    if (are_patient_ids) sought = Sought::before_view;
    if (are_patient_ids) prefix = in_patient_id;
    if (column == &Rows::ids && !rows.paths.empty()) prefix = in_id;
  }

  std::string_view noun() const {
    if (sought == Sought::before_view) return "PatientIDs";
    if (sought == Sought::named_so) return "groups";
    return has_copies ? "originals" : "files";
  }

  /// Makes each name a group of its own.
  std::string rule_for_each() const {
    return has_copies ? fmt::format("^.*?{}|(.+)", roboflow_original) : "(.+)";
  }

  std::vector<std::string> names;
  Rows details;
  Sought sought = Sought::any;
  std::string_view prefix;  ///< Keeps a rule from matching the path instead.
  bool has_copies = false;
};

struct Offer {
  Offer(const PatientField& found, const Examined& examined)
      : rule(found.part.pattern), value(found.part.values[found.example]) {
    std::unordered_set<std::string> keys;
    for (const std::string_view one : found.part.values) {
      if (!one.empty()) keys.insert(group_key(one));
    }
    // A file that has no such part is a group of its own, with its copies.
    const auto missed = static_cast<std::size_t>(std::ranges::count(found.part.values, ""));
    groups = keys.size() + missed;
    if (missed > 0 && rule != "folder")
      rule = fmt::format("^.*?(?:{})|{}", rule, examined.rule_for_each());
    rule.insert(0, examined.prefix);
    const std::string_view name = examined.names[found.example];
    place = fmt::format("{}[{}]{}", std::string_view(name.begin(), value.begin()), value,
                        std::string_view(value.end(), name.end()));
  }

  std::string rule;
  std::string_view value;
  std::string place;  ///< A name, with that value in brackets.
  std::size_t groups = 0;
};

std::optional<std::string> describe(const Schema& schema, const Examined& examined) {
  constexpr std::size_t most_offers = 3;
  const std::vector<std::string_view> names(examined.names.begin(), examined.names.end());
  const std::vector<PatientField> found = patient_fields(names, examined.details, examined.sought);
  if (found.empty()) return std::nullopt;
  const Offer first(found[0], examined);
  std::string others;
  for (std::size_t k = 1; k < std::min(found.size(), most_offers); ++k) {
    const Offer other(found[k], examined);
    if (other.groups == first.groups || other.place == first.place ||
        std::ranges::count(found[k].part.values, "") > 0)
      continue;
    others += fmt::format(
        "\n  If the patient is the part in {}, which gives {} groups: ‹group_by={}›"_marked,
        other.place, other.groups, other.rule);
  }
  // Under `none`, an original's copies would be parted.
  const std::string otherwise =
      examined.has_copies ? std::string(examined.prefix) + examined.rule_for_each() : "none";
  return fmt::format(
      "{0}: part of each {1} repeats, as the id of a patient or slide would. The part in brackets "
      "in {2} has only {3} values for {4} {5}. The guarantee needs each patient's rows to be one "
      "group.\n  If it is the patient or slide, which gives {3} groups such as {6}: "
      "‹group_by={7}›{8}\n  If it is something else, such as the class, and no two {9} share a "
      "patient: ‹group_by={10}›"_marked,
      schema.origin, examined.sought == Sought::before_view ? "PatientID" : "name", first.place,
      first.groups, names.size(), examined.noun(), first.value, first.rule, others,
      examined.noun() == "files" ? "rows" : examined.noun(), otherwise);
}

}  // namespace

std::optional<std::string> describe_unnamed_patients(const Schema& schema, const Rows& rows) {
  if (!schema.group_by.empty() || rows.labels.empty() || schema.has_repeated_ids)
    return std::nullopt;
  for (const Column column : {&Rows::groups, &Rows::paths, &Rows::ids}) {
    if ((rows.*column).empty() || (column == &Rows::groups && !schema.grouped_by_headers) ||
        (column == &Rows::ids && rows.ids == rows.paths))
      continue;
    if (auto text = describe(schema, Examined(rows, column))) return text;
  }
  return std::nullopt;
}

void check_names_for_patients(const Schema& schema, const Rows& rows) {
  if (const auto text = describe_unnamed_patients(schema, rows)) throw InputError(*text);
}

}  // namespace coverset
