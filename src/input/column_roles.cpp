#include "input/column_roles.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "data/classes.h"
#include "data/rows.h"
#include "input/marks.h"

namespace coverset {
namespace {

using Names = std::vector<std::string>;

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

std::optional<std::size_t> first_with_key(const Table& table, const Names& keys,
                                          std::span<const std::string> wanted) {
  for (const std::string& key : wanted) {
    const auto found = std::ranges::find(keys, key);
    if (found == keys.end()) continue;
    const auto column = static_cast<std::size_t>(found - keys.begin());
    if (std::ranges::count(keys, key) > 1)
      fail("{}: two columns are named `{}`", table.origin(), table.columns()[column].name);
    return column;
  }
  return std::nullopt;
}

constexpr std::array role_options{std::pair(&ReadOptions::group_column, "group_column"),
                                  std::pair(&ReadOptions::source_column, "source_column"),
                                  std::pair(&ReadOptions::id_column, "id_column"),
                                  std::pair(&ReadOptions::path_column, "path_column")};

}  // namespace

std::optional<std::size_t> find_column(const Table& table, std::span<const std::string> wanted) {
  Names keys = table.names();
  std::ranges::transform(keys, keys.begin(), column_key);
  return first_with_key(table, keys, wanted);
}

std::optional<std::size_t> column_named(const Table& table, const std::string& name) {
  return find_column(table, Names{column_key(name)});
}

ColumnRoles find_roles(const Table& table, Side side, Asked& asked, const Given& given,
                       const Needs& needs) {
  const UsualNames& usual = usual_names();
  const std::set<std::string_view> features(needs.columns.begin(), needs.columns.end());
  ColumnRoles roles{.watch = LabelWatch::of(table, needs)};
  Names keys;
  for (const Column& column : table.columns()) {
    const bool is_value = side == Side::matrix || features.contains(column.name);
    keys.push_back(is_value ? "" : column_key(column.alias.empty() ? column.name : column.alias));
    for (const Names* const names :
         {&usual.labels, &usual.groups, &usual.sources, &usual.ids, &usual.paths}) {
      if (std::ranges::count(*names, keys.back()) > 0) roles.reserved.insert(keys.size() - 1);
    }
  }
  // The two tables of a join may each have ids and paths, but only one of them has any other role.
  const auto choose = [&](std::string ReadOptions::* option, const Names& names,
                          bool is_given) -> std::optional<std::size_t> {
    const std::string& name = asked.look(option);
    if (name == ReadOptions::none) asked.use(option);
    if (is_given || name == ReadOptions::none) return std::nullopt;
    const auto named = name.empty() ? std::nullopt : column_named(table, name);
    if (named) asked.use(option);
    const bool either = option == &ReadOptions::id_column || option == &ReadOptions::path_column;
    return named || !(name.empty() || either) ? named : first_with_key(table, keys, names);
  };
  // Elsewhere than in HAM10000, `dataset` usually says train or test.
  const bool ham = std::ranges::count(keys, "lesionid") + std::ranges::count(keys, "dxtype") == 2;
  roles.group = choose(&ReadOptions::group_column, usual.groups, !given.groups.empty());
  roles.source = choose(&ReadOptions::source_column,
                        ham ? Names{"source", "dataset"} : usual.sources, !given.sources.empty());
  roles.id = choose(&ReadOptions::id_column, usual.ids, !given.ids.empty() && side != Side::second);
  roles.path = choose(&ReadOptions::path_column, usual.paths, false);
  roles.slide = first_with_key(table, keys, Names{"slide", "slideid"});
  roles.group_is_narrow = roles.group && asked->group_column.empty() &&
                          is_like_a_group(table.columns()[*roles.group].name);
  if (given.labels.empty()) {
    for (const std::string& name : asked->label_columns) {
      if (const auto column = column_named(table, name); column && name != ReadOptions::none)
        roles.marks.push_back(*column);
    }
    if (roles.marks.size() < asked->label_columns.size()) roles.marks.clear();
    if (!roles.marks.empty()) asked.use(&ReadOptions::label_columns);
    if (roles.marks.size() == 1) roles.label = std::exchange(roles.marks, {})[0];
    if (asked->label_columns.empty()) roles.label = first_with_key(table, keys, usual.labels);
  }
  for (std::size_t c = 0; c < keys.size(); ++c) {
    // pandas writes an index of names under an empty header.
    const Column& column = table.columns()[c];
    if (!column.is_index && (c > 0 || !column.name.empty() || column.is_numeric())) continue;
    roles.reserved.insert(c);
    if (!roles.id && asked->id_column != ReadOptions::none &&
        (given.ids.empty() || side == Side::second))
      roles.id = c;
  }
  for (const std::size_t c : roles.in_order()) roles.reserved.insert(c);
  for (const std::string& name : needs.by) {
    const auto column = column_named(table, name);
    if (!column || !table.has_cells(*column)) continue;
    roles.subgroups.push_back(*column);
    roles.keep(*column);
    if (!keys[*column].empty()) roles.reserved.insert(*column);
  }
  return roles;
}

void check_named_columns(std::initializer_list<const Table*> tables, const Asked& asked,
                         const std::string& origin) {
  const auto check = [&](const std::string& name, std::string_view option) {
    if (name.empty() || name == ReadOptions::none) return;
    Names all;
    for (const Table* const table : tables) {
      if (table != nullptr && column_named(*table, name)) return;
      if (table != nullptr) std::ranges::copy(table->names(), std::back_inserter(all));
    }
    if (all.empty())
      fail(
          "{}: it has no columns, so none is `{}`, which ‹{}› names. Give a table that has them "
          "with ‹labels›",
          origin, name, option);
    fail("{}: it has no `{}`, which ‹{}› names. It has: {}", origin, name, option,
         listed_for(name, all));
  };
  for (const std::string& name : asked->label_columns) check(name, "label_column");
  for (const auto& [field, option] : role_options) {
    if (!asked.is_used(field)) check(asked.look(field), option);
  }
}

void warn_of_assumptions(const Table& table, const ColumnRoles& roles, const Asked& asked,
                         Schema& schema) {
  const Names names = table.names();
  const auto say = [&](const std::string& text) {
    schema.warnings.push_back(table.origin() + ": " + text);
  };
  const auto announce = [&](std::optional<std::size_t> column, bool chosen, std::string_view role) {
    if (!column || chosen || !table.columns()[*column].alias.empty()) return;
    const std::string key = column_key(names[*column]);
    if (key != role && key != std::string(role) + 's' && key != "class")
      say(fmt::format("`{}` is taken as the {}", names[*column], role));
  };
  announce(roles.label, !asked->label_columns.empty(), "label");
  announce(roles.group, !asked->group_column.empty(), "group");
  announce(roles.source, !asked->source_column.empty(), "source");
  if (!asked->group_column.empty() || roles.patients_are_elsewhere ||
      (roles.group && is_like_a_patient(names[*roles.group])))
    return;
  for (std::size_t c = 0; c < names.size(); ++c) {
    if (c == roles.label || std::ranges::count(roles.marks, c) > 0) continue;
    if (!is_like_a_patient(names[c]) &&
        (roles.group || c == roles.id || c == roles.path || !is_like_a_group(names[c])))
      continue;
    say(
        fmt::format("`{0}` looks like an id that rows share, but is not the group. If it is a "
                    "patient, study or slide, the guarantee needs ‹group_column={0}›"_marked,
                    names[c]));
  }
}

void ColumnRoles::keep(std::size_t column) {
  if (std::ranges::count(others, column) == 0) others.push_back(column);
}

std::vector<std::size_t> ColumnRoles::in_order() const {
  std::vector<std::size_t> columns = marks;
  for (const auto& role : {label, group, source, id, path, slide}) {
    if (role) columns.push_back(*role);
  }
  columns.insert(columns.end(), others.begin(), others.end());
  return columns;
}

Rows read_rows(Table& table, ColumnRoles& roles, std::size_t count,
               std::span<const std::size_t> values) {
  std::vector<std::size_t> texts = roles.in_order();
  if (roles.watch) std::ranges::copy(roles.watch->columns, std::back_inserter(texts));
  Cells cells = table.read(count, texts, values);
  std::size_t next = roles.marks.size();
  const auto take = [&](std::optional<std::size_t> role) {
    return role ? std::move(cells.texts[next++]) : Names();
  };
  Rows rows{.labels = take(roles.label),
            .groups = take(roles.group),
            .sources = take(roles.source),
            .ids = take(roles.id),
            .paths = take(roles.path),
            .slide_ids = take(roles.slide)};
  for (const std::size_t c : roles.others)
    rows.others.push_back({table.columns()[c].name, take(c)});
  if (!roles.marks.empty()) rows.labels = labels_from_marks(table, roles, cells);
  if (!values.empty()) rows.values = std::move(cells.numbers);
  rows.table_rows = std::move(cells.row_numbers);
  for (Names* const column : {&rows.labels, &rows.groups})
    std::ranges::replace_if(*column, says_missing, "");
  if (roles.watch) {
    roles.watch->add_cells(
        {cells.texts.begin() + static_cast<std::ptrdiff_t>(next), cells.texts.end()});
    roles.watch->add_labels(rows);
  }
  return rows;
}

bool is_like_an_id(const std::string& name) {
  // The word must stand alone, since that at the end of "fluid" does not count.
  const std::size_t start = name.find_last_of("_ .-") + 1;
  return is_like_a_patient(name) || is_like_a_group(name) || name.ends_with("ID") ||
         name.ends_with("Id") || (start < name.size() && stem_of(name.substr(start)).empty());
}

bool is_like_a_patient(const std::string& name) {
  static const Names words{"patient", "subject", "participant",  "person",
                           "donor",   "mrn",     "medicalrecord"};
  const std::string stem = stem_of(name);
  return std::ranges::any_of(words, [&](const auto& word) { return stem.ends_with(word); }) ||
         stem == "pat" || stem == "pt" || stem == "case" || stem == "casesubmitter" ||
         column_key(name) == "pid";
}

bool is_like_a_group(const std::string& name) {
  static const Names stems{"study",    "studyinstance", "exam",  "visit", "accession",
                           "specimen", "lesion",        "slide", "wsi"};
  return contains(stems, stem_of(name));
}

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

}  // namespace coverset
