#include "input/layout.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/rows.h"
#include "input/find_files.h"
#include "input/labels.h"
#include "input/marks.h"
#include "input/value_columns.h"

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
                "no column is named as the label. If one is, give ‹label_column›. It has: " +
                    listed(table.names()));
  }
}

void settle(Table& table, const ColumnRoles& roles, const Asked& asked, const Given& given,
            const Needs& needs, Schema& schema) {
  std::ranges::copy(table.warnings, std::back_inserter(schema.warnings));
  if (roles.has_labels()) schema.label_columns = pick(table.names(), roles.marks);
  if (needs.reads_labels() && given.groups.empty())
    warn_of_assumptions(table, roles, asked, schema);
  table.prepare(roles.in_order(), roles.label,
                needs.classes.first(needs.findings ? needs.classes.size() : 0), schema);
}

}  // namespace

Layout::Layout(Listing& listing, Asked& asked, const Given& given, const Needs& needs)
    : relabels(!given.labels.empty()) {
  if (listing.settled) return;
  Schema& schema = listing.schema;
  std::unique_ptr<Table> second = open_second_table(asked);
  if (second && listing.is_folder) {
    listing.table = std::move(second);
    schema.origin = listing.table->origin();
  }
  Table* const own = listing.table.get();
  const bool all_values = own != nullptr && is_all_values(*own, given, needs);
  ColumnRoles theirs;
  if (second) theirs = find_roles(*second, Side::second, asked, given, needs);
  if (own) roles = find_roles(*own, all_values ? Side::matrix : Side::own, asked, given, needs);
  check_named_columns({own, second.get()}, asked, schema.origin);
  const bool is_list = second && second->columns().size() == 1 && !theirs.group && !theirs.source;
  if (is_list && !relabels) theirs.label = 0;

  const bool holds_rows = own != nullptr && !listing.stored && listing.files.paths.empty();
  const ValueSearch search{own, roles, asked, needs, listing.root, all_values};
  if (holds_rows && !listing.is_folder && !needs.images_only) values = find_values(search, schema);
  if (holds_rows && values.empty()) {
    if (asked->path_column.empty()) seek_paths(*own, roles, listing.root);
    need_paths(*own, roles);
  }
  // A manifest keeps its own labels, and stored values take new ones.
  const bool is_manifest = own != nullptr && !listing.stored && values.empty();
  if (own && !relabels && !all_values && (is_manifest || !theirs.has_labels()))
    seek_labels(*own, roles, asked, needs, schema);
  if (second) {
    const bool has_own = roles.has_labels() && asked->label_columns.empty() && !is_list;
    if (has_own && is_manifest) theirs.label.reset();
    if (!relabels && !(has_own && (is_manifest || theirs.group || theirs.source)))
      seek_labels(*second, theirs, asked, needs, schema);
    if (!theirs.has_labels() && !theirs.group && !theirs.source && needs.reads_labels())
      fail(
          "{}: ‹labels› would do nothing, since {}. Name its label with ‹label_column›. It has: {}",
          second->origin(),
          has_own || relabels ? "the rows keep their own labels" : "it has no `label` column",
          listed(second->names()));
    relabels = relabels || theirs.has_labels();
  }
  if (own) {
    if (relabels) roles.label.reset();
    if (relabels) roles.marks.clear();
    if (!roles.id && asked->id_column != ReadOptions::none && given.ids.empty())
      roles.id = roles.path;
    if (roles.path == roles.id) roles.path.reset();
    settle(*own, roles, asked, given, needs, schema);
    if (!relabels && !roles.has_labels() && needs.reads_labels() && asked->label_columns.empty() &&
        !listing.is_folder)
      warn_of_no_label(*own, roles, schema);
  }
  if (second) {
    settle(*second, theirs, asked, given, needs, schema);
    join.emplace(*second, theirs, is_list && theirs.reserved.empty());
  }
  if (!values.empty())
    name_values(search, values, given, join && relabels ? join->rows().labels : given.labels,
                schema);
}

}  // namespace coverset
