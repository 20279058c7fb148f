#include "input/column_roles.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "data/classes.h"

namespace coverset {
namespace {

using Names = std::vector<std::string>;

/// As `column_key` gives them. In each list, the first that a table has is used.
struct WellKnown {
  Names labels{"label", "labels", "class", "dx", "diagnosis", "target", "findinglabels"};
  // The widest grouping comes first.
  Names groups{"group",       "groups",        "groupid",       "patient", "patientid",
               "patientids",  "patientno",     "patientnumber", "subject", "subjectid",
               "participant", "participantid", "personid",      "mrn",     "ptid",
               "patid",       "caseid",        "slide",         "slideid", "lesionid"};
  Names sources{"source", "sources"};
  Names ids{"id", "ids"};
  Names paths{"path",    "imagepath", "filepath", "filename",   "file",    "image",
              "imageid", "imagename", "isicid",   "imageindex", "imgpath", "slidepath"};
  Names file_names{"slideid", "slide", "wsi", "id"};
};

const WellKnown& well_known() {
  static const WellKnown names;
  return names;
}

bool contains(const Names& keys, const std::string& name) {
  return std::ranges::find(keys, column_key(name)) != keys.end();
}

/// The name's key, without a last word such as id or number.
std::string stem_of(const std::string& name) {
  std::string key = column_key(name);
  for (const std::string_view word :
       {"uuid", "uid", "ids", "id", "identifier", "number", "num", "no.", "no", "nr", "#",
        "barcode", "code", "name", "key", "hash"}) {
    if (key.ends_with(word)) return key.erase(key.size() - word.size());
  }
  return key;
}

bool is_like_a_patient(const std::string& name) {
  const std::string stem = stem_of(name);
  const Names words{"patient", "subject", "participant", "person", "donor", "mrn", "medicalrecord"};
  return std::ranges::any_of(words,
                             [&](const std::string& word) { return stem.ends_with(word); }) ||
         contains({"pat", "pt", "case", "casesubmitter"}, stem) || column_key(name) == "pid";
}

bool is_like_a_group(const std::string& name) {
  return contains({"study", "studyinstance", "exam", "visit", "accession", "specimen", "lesion",
                   "slide", "wsi"},
                  stem_of(name));
}

class RoleFinder {
 public:
  RoleFinder(std::span<const std::string> names, const std::string& origin)
      : names_(names), origin_(origin) {}

  std::size_t named(const std::string& name, std::string_view option) const {
    const auto found = find_column(names_, Names{column_key(name)}, origin_);
    if (!found) {
      fail("{}: it has no `{}`, which {} names. It has: {}", origin_, name, option,
           listed_for(name, names_));
    }
    return *found;
  }

  std::optional<std::size_t> choose(const std::string& name, std::string_view option,
                                    const Names& defaults) const {
    if (name == ReadOptions::none) return std::nullopt;
    return name.empty() ? find_column(names_, defaults, origin_) : named(name, option);
  }

 private:
  std::span<const std::string> names_;
  const std::string& origin_;
};

void warn_of_assumptions(std::span<const std::string> names, const ReadOptions& options,
                         const ColumnRoles& roles, Schema& schema) {
  const auto announce = [&](std::optional<std::size_t> column, bool chosen, std::string_view role) {
    if (!column || chosen) return;
    const std::string key = column_key(names[*column]);
    if (key == role || key == std::string(role) + 's' || key == "class") return;
    schema.warnings.push_back(
        fmt::format("{}: `{}` is taken as the {}", schema.origin, names[*column], role));
  };
  announce(roles.label, !options.label_columns.empty(), "label");
  announce(roles.group, !options.group_column.empty(), "group");
  announce(roles.source, !options.source_column.empty(), "source");
  if (!options.group_column.empty() || (roles.group && is_like_a_patient(names[*roles.group])))
    return;
  for (const std::string& name : names) {
    const auto column = static_cast<std::size_t>(&name - names.data());
    if (column == roles.label || std::ranges::count(roles.one_hot, column) > 0) continue;
    if (!is_like_a_patient(name) && (roles.group || !is_like_a_group(name))) continue;
    schema.warnings.push_back(
        fmt::format("{0}: `{1}` looks like an id that rows share, but is not the group. If it is a "
                    "patient, study or slide, the guarantee needs ‹group_column={1}›",
                    schema.origin, name));
  }
}

}  // namespace

std::optional<std::size_t> find_column(std::span<const std::string> names,
                                       std::span<const std::string> wanted,
                                       const std::string& origin) {
  Names keys(names.size());
  std::ranges::transform(names, keys.begin(), column_key);
  for (const std::string& key : wanted) {
    const auto found = std::ranges::find(keys, key);
    if (found == keys.end()) continue;
    const auto column = static_cast<std::size_t>(found - keys.begin());
    if (std::ranges::count(keys, key) > 1)
      fail("{}: two columns are named `{}`", origin, names[column]);
    return column;
  }
  return std::nullopt;
}

ColumnRoles find_roles(std::span<const std::string> names, const ReadOptions& options,
                       Schema& schema) {
  const WellKnown& known = well_known();
  const RoleFinder finder(names, schema.origin);
  // Elsewhere than in HAM10000, `dataset` usually says train or test.
  const bool ham =
      std::ranges::count(names, "lesion_id") + std::ranges::count(names, "dx_type") == 2;
  ColumnRoles roles{.group = finder.choose(options.group_column, "‹group_column›", known.groups),
                    .source = finder.choose(options.source_column, "‹source_column›",
                                            ham ? Names{"source", "dataset"} : known.sources),
                    .id = finder.choose(options.id_column, "‹id_column›", known.ids),
                    .path = finder.choose(options.path_column, "‹path_column›", known.paths),
                    .slide = finder.choose("", "", {"slide", "slideid"})};
  if (options.label_columns.size() > 1) {
    for (const std::string& name : options.label_columns)
      roles.one_hot.push_back(finder.named(name, "‹label_column›"));
  } else {
    roles.label = finder.choose(options.label_columns.empty() ? "" : options.label_columns[0],
                                "‹label_column›", known.labels);
  }
  roles.reserved.insert(roles.one_hot.begin(), roles.one_hot.end());
  for (const auto& role : {roles.label, roles.group, roles.source, roles.id, roles.path}) {
    if (role) roles.reserved.insert(*role);
  }
  for (std::size_t c = 0; c < names.size(); ++c) {
    for (const Names* const keys :
         {&known.labels, &known.groups, &known.sources, &known.ids, &known.paths}) {
      if (contains(*keys, names[c])) roles.reserved.insert(c);
    }
  }
  if (options.labelled) warn_of_assumptions(names, options, roles, schema);
  return roles;
}

std::optional<std::size_t> find_file_names(std::span<const std::string> names,
                                           const std::string& origin) {
  return find_column(names, well_known().file_names, origin);
}

std::vector<std::string> header_keys() {
  const WellKnown& known = well_known();
  Names keys;
  for (const Names* const more : {&known.labels, &known.groups, &known.ids, &known.paths})
    keys.insert(keys.end(), more->begin(), more->end());
  return keys;
}

bool is_label_name(const std::string& name) { return contains(well_known().labels, name); }

bool is_metadata_name(const std::string& name) {
  // Row numbers, as pandas and R name them, and then what tables often say of a row.
  static const Names strays{"",       "index",      "idx",    "level0",        "indexlevel0",
                            "...1",   "row",        "age",    "ageapprox",     "patientage",
                            "sex",    "patientsex", "gender", "patientgender", "male",
                            "female", "bmi",        "year",   "fold",          "split",
                            "x",      "y"};
  return contains(strays, name) || column_key(name).starts_with("unnamed:") ||
         column_key(name).ends_with("label") || is_like_a_patient(name) || is_like_a_group(name);
}

void refuse_feature_columns(const ReadOptions& options, const std::string& origin) {
  if (options.feature_columns.empty() && options.path_column.empty()) return;
  fail("{}: it is not a table, so ‹feature_columns› and ‹path_column› do not apply. Leave them out",
       origin);
}

void refuse_columns(const ReadOptions& options, const std::string& origin) {
  refuse_feature_columns(options, origin);
  Names names = options.label_columns;
  names.insert(names.end(), {options.group_column, options.source_column, options.id_column});
  for (const std::string& name : names) {
    if (name.empty() || name == ReadOptions::none) continue;
    fail("{}: it has no columns, so none is named `{}`. Give a table that has them with ‹labels›",
         origin, name);
  }
}

}  // namespace coverset
