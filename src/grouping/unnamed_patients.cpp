// Notices patients that only the files' names give. Rows of one patient that are taken for
// independent void the guarantee, and nothing later would show it.
#include "grouping/unnamed_patients.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "grouping/name_fields.h"
#include "grouping/patient_fields.h"

namespace coverset {
namespace {

std::string option_for(const PatientField& found) {
  const std::string& pattern = found.part.pattern;
  if (pattern == "folder") return "‹group_by=folder›";
  // A file that has no such part is then a group of its own.
  const bool misses = std::ranges::any_of(found.part.values, &std::string_view::empty);
  return fmt::format("‹group_by={}›", misses ? fmt::format("^.*?(?:{})|(.+)", pattern) : pattern);
}

std::optional<std::string> describe(const Schema& schema, const Rows& details,
                                    std::vector<std::string> paths, Sought sought) {
  if (paths.empty()) return std::nullopt;
  constexpr std::size_t longest_path = 1024;  // Longer text is no file's name.
  for (std::string& path : paths)
    path = path.size() > longest_path ? "" : with_slashes(std::move(path));
  const std::vector<PatientField> found = patient_fields(paths, details, sought);
  if (found.empty()) return std::nullopt;
  const auto example = [&](const PatientField& one) { return one.part.values[one.example]; };
  std::string others;
  for (const PatientField& one :
       std::span(found).first(std::min<std::size_t>(found.size(), 4)).subspan(1)) {
    const std::string& path = paths[one.example];
    const auto at = static_cast<std::size_t>(example(one).data() - path.data());
    others += fmt::format("\n  If that is the one in {}[{}]{}, with {} values: {}",
                          path.substr(0, at), example(one), path.substr(at + example(one).size()),
                          one.count, option_for(one));
  }
  return fmt::format(
      "{}: part of each name repeats, as the id of a patient or slide would. That part, such as {} "
      "in {}, has only {} values for {} {}. The guarantee needs each patient's rows to be one "
      "group.\n  If it is the patient or slide: {}{}\n  If it is something else, such as the "
      "class, and no two {} share a patient: ‹group_by=none›",
      schema.origin, example(found[0]), paths[found[0].example], found[0].count, paths.size(),
      sought == Sought::any ? "files" : "groups", option_for(found[0]), others,
      sought == Sought::any ? "rows" : "groups");
}

}  // namespace

std::optional<std::string> describe_unnamed_patients(const Schema& schema, const Rows& rows) {
  if (!schema.group_by.empty() || (rows.ids.empty() && rows.paths.empty())) return std::nullopt;
  // One row stands for each group, which may be a slide of a patient who has several.
  std::set<std::string_view> groups;
  auto chosen = every_index(rows.labels.size());
  std::erase_if(chosen, [&](std::size_t i) {
    return !rows.groups.empty() && !rows.groups[i].empty() && !groups.insert(rows.groups[i]).second;
  });
  const Sought sought = 2 * groups.size() > chosen.size() ? Sought::named_so : Sought::any;
  const Rows details{.labels = pick(rows.labels, chosen), .sources = pick(rows.sources, chosen)};
  const auto in_paths = describe(schema, details, pick(rows.paths, chosen), sought);
  return in_paths ? in_paths : describe(schema, details, pick(rows.ids, chosen), sought);
}

void check_names_for_patients(const Schema& schema, const Rows& rows) {
  if (const auto text = describe_unnamed_patients(schema, rows)) throw InputError(*text);
}

}  // namespace coverset
