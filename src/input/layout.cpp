#include "input/layout.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/account.h"
#include "data/rows.h"
#include "input/find_files.h"
#include "input/held_images.h"
#include "input/labels.h"
#include "input/marks.h"
#include "input/path_columns.h"

namespace coverset {
namespace {

/// Whether it is scikit-learn's X, whose every column is a value.
bool is_all_values(const Table& table, const Given& given, const Needs& needs) {
  const auto numbers = std::ranges::count(table.columns(), false, &Column::is_index);
  return table.is_matrix &&
         (needs.width > 0 ? std::cmp_equal(numbers, needs.width) : !given.labels.empty());
}

void need_paths(const Table& table, ColumnRoles& roles) {
  if (!roles.path) roles.path = find_column(table, usual_names().file_names);
  if (roles.path) return;
  fail(
      "{}: it has no `path` column, and no columns of features. Name them with ‹path_column› or "
      "‹feature_columns›. It has: {}",
      table.origin(), listed(table.names()));
}

void seek_labels(const Table& table, ColumnRoles& roles, const Asked& asked, const Needs& needs,
                 Schema& schema) {
  if (!asked->label_columns.empty()) return;
  if (needs.reads_labels()) check_label_column(table, roles);
  if (!roles.label) seek_marks(table, roles, needs, schema);
}

/// Only a later step knows whether labels are needed, and it does not know the columns.
void warn_of_no_label(const Table& table, const ColumnRoles& roles, Schema& schema) {
  for (std::size_t c = 0; const Column& column : table.columns()) {
    if (roles.reserved.contains(c++) || column.is_numeric() || column.name.empty() ||
        column.sample.empty())
      continue;
    return warn(schema,
                "no column is named as the label. If one is, give ‹label_column›. It has: "_marked +
                    listed(table.names()));
  }
}

/// Keeps the columns that have no role, but none that would pass for values in a manifest.
void keep_other_columns(Table& table, ColumnRoles& roles, std::span<const std::size_t> values) {
  std::set<std::size_t> used(values.begin(), values.end());
  for (const std::size_t c : roles.in_order()) used.insert(c);
  if (values.empty()) {
    const std::vector<std::size_t> alike = values_beside_paths(table, roles);
    used.insert(alike.begin(), alike.end());
  }
  for (std::size_t c = 0; c < table.columns().size(); ++c) {
    const std::string& name = table.columns()[c].name;
    // A part of an audit would look like one that lacks cases.
    if (used.contains(c) || name.empty() || name == audit_column || !table.has_cells(c)) continue;
    table.allow_any_text(c);
    roles.keep(c);
  }
}

/// Going by their first cells, for the message about a column that cannot divide the rows.
void list_subgroup_columns(const Table& table, const ColumnRoles& roles,
                           std::span<const std::size_t> values, Schema& schema) {
  const std::set<std::size_t> unusable(values.begin(), values.end());
  for (std::size_t c = 0; c < table.columns().size(); ++c) {
    const Column& column = table.columns()[c];
    if (unusable.contains(c) || c == roles.id || c == roles.path || c == roles.label ||
        c == roles.group || column.name.empty() || !table.has_cells(c))
      continue;
    const std::set<std::string_view> distinct(column.sample.begin(), column.sample.end());
    if (column.is_numeric() ? !is_like_an_id(column.name) : distinct.size() < column.sample.size())
      schema.subgroup_columns.push_back(column.name);
  }
}

void settle(Table& table, const ColumnRoles& roles, const Asked& asked, const Given& given,
            const Needs& needs, Schema& schema) {
  std::ranges::copy(table.warnings, std::back_inserter(schema.warnings));
  if (roles.has_labels()) {
    schema.label_columns = pick(table.names(), roles.marks);
    schema.account.labels_from = roles.label ? column_phrase(table.columns()[*roles.label].name)
                                             : "the columns " + listed(schema.label_columns);
  }
  if (needs.reads_labels() && given.groups.empty())
    warn_of_assumptions(table, roles, asked, schema);
  if (roles.label && needs.reads_labels()) table.expect_labels(*roles.label, needs.classes);
  table.prepare(roles.in_order(), roles.label,
                needs.classes.first(needs.findings ? needs.classes.size() : 0), schema);
}

/// What the input says of its labels, apart from a second table.
struct OwnLabels {
  bool in_a_column;
  bool of_a_manifest;
  bool are_given;
};

void seek_second_labels(const Table& second, ColumnRoles& theirs, OwnLabels own, const Asked& asked,
                        const Needs& needs, Schema& schema) {
  const auto [has_own, is_manifest, are_given] = own;
  const bool is_overruled = has_own && is_manifest && theirs.label;
  if (is_overruled) theirs.label.reset();
  if (!are_given &&
      !(has_own && (is_manifest || theirs.group || theirs.source || !theirs.subgroups.empty())))
    seek_labels(second, theirs, asked, needs, schema);
  if (!theirs.describes_rows() && !theirs.group && needs.reads_labels() && needs.by.empty())
    fail("{}: ‹labels› would do nothing, since {}. Name its label with ‹label_column›. It has: {}",
         second.origin(),
         has_own || are_given ? "the rows keep their own labels" : "it has no `label` column",
         listed(second.names()));
  if (is_overruled && needs.reads_labels())
    warn(schema, fmt::format("it keeps its own labels. To take those of {}, name their column "
                             "with ‹label_column›"_marked,
                             second.origin()));
}

/// A table that goes with a folder lists its files, unless it tells only of patients.
bool lists_files(const Table& table, const std::filesystem::path& root, const Asked& asked,
                 const Needs& needs) {
  if (!asked->join.empty()) return false;
  Asked trial = asked;
  ColumnRoles roles = find_roles(table, Side::own, trial, {}, needs);
  if (roles.path || !roles.group || roles.group_is_narrow) return true;
  seek_paths(table, roles, root);
  if (!roles.path) seek_folders(table, roles, root);
  return roles.path || find_column(table, usual_names().file_names);
}

}  // namespace

Layout::Layout(Listing& listing, Asked& asked, const Given& given, const Needs& needs)
    : relabels(!given.labels.empty()) {
  if (listing.settled) return;
  Schema& schema = listing.schema;
  std::unique_ptr<Table> second = open_second_table(asked);
  if (second && listing.is_folder && lists_files(*second, listing.root, asked, needs)) {
    listing.table = std::exchange(second, nullptr);
    schema.origin = listing.table->origin();
  }
  Table* const own = listing.table.get();
  const bool all_values = own != nullptr && is_all_values(*own, given, needs);
  ColumnRoles theirs;
  if (second) theirs = find_roles(*second, Side::second, asked, given, needs);
  if (own) roles = find_roles(*own, all_values ? Side::matrix : Side::own, asked, given, needs);
  check_named_columns({own, second.get()}, asked, schema.origin);
  roles.patients_are_elsewhere = theirs.group && !theirs.group_is_narrow;
  theirs.patients_are_elsewhere = roles.group && !roles.group_is_narrow;
  const bool is_list = second && second->columns().size() == 1 && !theirs.group && !theirs.source &&
                       theirs.subgroups.empty();
  if (is_list && !relabels) theirs.label = 0;
  if (own && second && !all_values)
    reserve_keys({own, roles}, {second.get(), theirs}, asked, needs);

  const ValueSearch search{own, roles, asked, needs, listing.root, all_values};
  if (own && !listing.stored && listing.files.paths.empty()) find_rows(listing, search);
  // A manifest keeps its own labels, and stored values take new ones.
  const bool is_manifest = own != nullptr && !listing.stored && values.empty();
  if (own && !relabels && !all_values && (is_manifest || !theirs.has_labels()))
    seek_labels(*own, roles, asked, needs, schema);
  if (second) {
    seek_second_labels(
        *second, theirs,
        {roles.has_labels() && asked->label_columns.empty() && !is_list, is_manifest, relabels},
        asked, needs, schema);
    relabels = relabels || theirs.has_labels();
  }
  if (own) {
    if (!roles.id && asked->id_column != ReadOptions::none && given.ids.empty())
      roles.id = roles.path;
    if (roles.path == roles.id) roles.path.reset();
    settle_held_names(*own, roles, asked);
  }
  // These come while the input's own labels can still be told from its keys.
  std::vector<JoinKey> keys;
  std::vector<std::string> own_keys;
  if (second) keys = find_keys({own, roles}, {second.get(), theirs}, asked, values);
  if (second) own_keys = key_names({own, roles}, values);
  if (own) {
    if (relabels) {
      roles.label.reset();
      roles.marks.clear();
      roles.empty_marks.clear();
    }
    if (needs.keeps_columns) keep_other_columns(*own, roles, values);
    if (!needs.by.empty()) list_subgroup_columns(*own, roles, values, schema);
    settle(*own, roles, asked, given, needs, schema);
    if (roles.group) schema.account.patients_from = column_phrase(own->names()[*roles.group]);
    if (!relabels && !roles.has_labels() && needs.reads_labels() && asked->label_columns.empty() &&
        !listing.is_folder)
      warn_of_no_label(*own, roles, schema);
  }
  groups_are_narrow = roles.group_is_narrow;
  if (second) {
    if (needs.keeps_columns) keep_other_columns(*second, theirs, {});
    if (!needs.by.empty()) list_subgroup_columns(*second, theirs, {}, schema);
    settle(*second, theirs, asked, given, needs, schema);
    const bool own_win = theirs.group_is_narrow && !roles.group_is_narrow && !listing.keyless;
    if (theirs.group && !(own_win && roles.group)) groups_are_narrow = theirs.group_is_narrow;
    join = Join{Pairing(*second, theirs, keys, std::move(own_keys), asked),
                theirs.group ? second->names()[*theirs.group] : "", own_win};
    drop_empty_marks(*second, theirs, schema);
    if (theirs.watch && !theirs.watch->found().cases.empty() && asked->join.empty())
      join->audit.emplace(theirs.watch->found(), needs);
    join->pairing.own_keys_are_made_up = listing.keyless;
  }
  if (!values.empty())
    name_values(search, values, given,
                join && relabels ? join->pairing.theirs().labels : given.labels, schema);
}

void Layout::find_rows(Listing& listing, const ValueSearch& search) {
  const Table& table = *listing.table;
  const Asked& asked = search.asked;
  if (!listing.is_folder) prefer_held_images(table, roles, asked);
  if (!listing.is_folder && !search.needs.images_only) values = find_values(search, listing.schema);
  if (!values.empty()) return;
  if (asked->path_column.empty()) seek_paths(table, roles, listing.root);
  if (!roles.path) seek_folders(table, roles, listing.root);
  need_paths(table, roles);
  if (!listing.is_folder) list_held_images(listing, roles, asked);
}

}  // namespace coverset
