#include "input/table_rows.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/findings.h"
#include "data/rows.h"
#include "input/label_checks.h"

namespace coverset {
namespace {

/// CheXpert writes -1 for uncertain, and nothing for not mentioned.
enum class Mark { no, yes, uncertain, other };

Mark mark_of(const std::string& cell) {
  if (says_missing(cell)) return Mark::no;
  const CellNumber number(cell);
  if (!number.valid) {
    const std::string word = folded(cell);
    if (word == "true" || word == "yes") return Mark::yes;
    return word == "false" || word == "no" ? Mark::no : Mark::other;
  }
  if (number.value == 0) return Mark::no;
  if (number.value == 1) return Mark::yes;
  return number.value == -1 ? Mark::uncertain : Mark::other;
}

std::ptrdiff_t count_non_marks(const Column& column) {
  return std::ranges::count(column.sample, Mark::other, mark_of);
}

/// Nearly all, so that one bad cell is an error, and does not hide a class.
bool holds_mostly_marks(const Column& column) {
  return 10 * count_non_marks(column) < std::ssize(column.sample);
}

bool says_yes_or_no(const Column& column) {
  return std::ranges::any_of(column.sample, [](const std::string& cell) {
    const std::string word = folded(cell);
    return word == "yes" || word == "no";
  });
}

/// The one-hot columns come first.
std::vector<std::size_t> text_columns(const ColumnRoles& roles) {
  std::vector<std::size_t> columns = roles.one_hot;
  for (const auto& role :
       {roles.label, roles.group, roles.source, roles.id, roles.path, roles.slide}) {
    if (role) columns.push_back(*role);
  }
  return columns;
}

/// Leaves the one-hot columns in `cells`.
Listing take_roles(Cells& cells, const ColumnRoles& roles) {
  std::size_t next = roles.one_hot.size();
  const auto take = [&](std::optional<std::size_t> role) {
    return role ? std::move(cells.texts[next++]) : std::vector<std::string>();
  };
  Listing listing{{.labels = take(roles.label),
                   .groups = take(roles.group),
                   .sources = take(roles.source),
                   .ids = take(roles.id),
                   .table_rows = std::move(cells.row_numbers)},
                  take(roles.path),
                  {}};
  listing.rows.slide_ids = take(roles.slide);
  clear_missing(listing.rows.labels);
  return listing;
}

/// A row of blanks gets no label.
void label_from_marks(const Table& table, std::span<const std::size_t> columns, const Cells& cells,
                      Rows& rows) {
  const std::vector<std::string> names = pick(table.names(), columns);
  std::vector<float> marks(columns.size());
  for (std::size_t i = 0; i < rows.table_rows.size(); ++i) {
    bool blank = true;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const Mark found = mark_of(cells.texts[k][i]);
      if (found == Mark::other) {
        fail(
            "{}, row {}: its `{}` is {:?}, and a column of labels like this may hold only 1, 0, "
            "-1, yes, no, true, false or nothing. If that column is not a label, name those that "
            "are with ‹label_column›",
            table.origin(), rows.table_rows[i], names[k], cells.texts[k][i]);
      }
      marks[k] = found == Mark::yes  ? mark::present
                 : found == Mark::no ? mark::absent
                                     : mark::uncertain;
      blank = blank && says_missing(cells.texts[k][i]);
    }
    rows.labels.push_back(blank ? "" : findings_text(marks, names));
  }
}

/// Gives each row its one label or none, and says what that drops.
void keep_single_labels(Listing& listing, Schema& schema) {
  std::vector<std::string>& labels = listing.rows.labels;
  std::size_t none = 0;
  std::size_t several = 0;
  std::size_t uncertain = 0;
  for (std::string& label : labels) {
    const std::string one(single_label(label));
    if (one.empty()) ++(label.empty() || label.starts_with(no_findings_text) ? none : several);
    uncertain += !one.empty() && one != label ? 1 : 0;
    label = one;
  }
  const auto warn = [&](const std::string& text) {
    schema.warnings.push_back(schema.origin + ": " + text);
  };
  if (uncertain > 0)
    warn(fmt::format("{} rows have one positive label and an uncertain one (-1), which is ignored",
                     uncertain));
  if (none + several == 0) return;
  const std::string counts = fmt::format(
      "of {} rows, {} have no positive label and {} have several", labels.size(), none, several);
  if (none + several == labels.size())
    fail("{}: {}. Name columns that exclude each other with ‹label_column›", schema.origin, counts);
  warn(counts +
       ". They cannot be used, so the guarantee is only for images with exactly one of these "
       "labels");
  listing.labelled.emplace();
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (!labels[i].empty()) listing.labelled->push_back(i);
  }
}

std::vector<std::size_t> find_one_hot(const Table& table, const ColumnRoles& roles,
                                      bool with_yes_or_no) {
  std::vector<std::size_t> found;
  bool any_positive = false;
  for (std::size_t c = 0; c < table.columns().size(); ++c) {
    const Column& column = table.columns()[c];
    if (roles.reserved.contains(c) || is_metadata_name(column.name) || column.list_length > 0 ||
        !holds_mostly_marks(column) || (!with_yes_or_no && says_yes_or_no(column)))
      continue;
    found.push_back(c);
    any_positive = any_positive || std::ranges::count(column.sample, Mark::yes, mark_of) > 0;
  }
  if (found.size() < 2 || !any_positive) found.clear();
  return found;
}

}  // namespace

bool holds_only_marks(const Column& column) { return count_non_marks(column) == 0; }

Rows read_rows(Table& table, const ColumnRoles& roles, std::span<const std::size_t> values,
               std::size_t count) {
  Cells cells = table.read(count, text_columns(roles), values);
  auto [rows, paths, labelled] = take_roles(cells, roles);
  rows.paths = std::move(paths);
  if (!roles.one_hot.empty()) label_from_marks(table, roles.one_hot, cells, rows);
  rows.values = std::move(cells.numbers);
  return std::move(rows);
}

void seek_one_hot(const Table& table, ColumnRoles& roles, const ReadOptions& options,
                  Schema& schema) {
  if (!roles.label && options.label_columns.empty() &&
      (options.labelled || options.expects_findings)) {
    // Beside columns of 1 and 0, those of yes and no are likelier to describe the patient.
    roles.one_hot = find_one_hot(table, roles, false);
    if (roles.one_hot.empty() && options.labelled) roles.one_hot = find_one_hot(table, roles, true);
    if (!roles.one_hot.empty() && options.labelled) {
      schema.warnings.push_back(
          fmt::format("{}: these yes-or-no columns are taken as the labels: {}. ‹label_column› "
                      "names others, or none",
                      table.origin(), listed(pick(table.names(), roles.one_hot))));
    }
  }
  schema.label_columns = pick(table.names(), roles.one_hot);
}

Listing read_listing(Table& table, ColumnRoles roles, const ReadOptions& options, Schema& schema) {
  if (!options.labelled) roles.one_hot.clear();
  seek_one_hot(table, roles, options, schema);
  Cells cells = table.read_all(text_columns(roles));
  Listing listing = take_roles(cells, roles);
  std::vector<std::string>& labels = listing.rows.labels;
  if (std::ranges::all_of(labels, &std::string::empty)) labels.clear();
  if (roles.one_hot.empty()) return listing;

  label_from_marks(table, roles.one_hot, cells, listing.rows);
  const bool one_hot =
      !options.expects_findings && std::ranges::all_of(labels, [](const std::string& label) {
        return label.empty() || !single_label(label).empty();
      });
  if (!options.per && (one_hot || options.single_label)) keep_single_labels(listing, schema);
  return listing;
}

}  // namespace coverset
