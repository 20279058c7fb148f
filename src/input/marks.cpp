#include "input/marks.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/findings.h"
#include "data/rows.h"

namespace coverset {
namespace {

bool says_yes_or_no(const std::string& cell) {
  return folded(cell) == "yes" || folded(cell) == "no";
}

/// CheXpert writes -1 for uncertain, and nothing for not mentioned.
std::optional<float> mark_of(const std::string& cell) {
  if (says_missing(cell)) return mark::absent;
  if (const CellNumber number(cell); number.valid) {
    const bool is_mark = number.value == 0 || std::abs(number.value) == 1;
    return is_mark ? std::optional(static_cast<float>(number.value)) : std::nullopt;
  }
  const std::string word = folded(cell);
  if (word == "true" || word == "yes") return mark::present;
  return word == "false" || word == "no" ? std::optional(mark::absent) : std::nullopt;
}

std::ptrdiff_t count_marks(const Column& column, std::optional<float> mark) {
  return std::ranges::count_if(column.sample, [&](const auto& x) { return mark_of(x) == mark; });
}

std::vector<std::size_t> find_marks(const Table& table, const ColumnRoles& roles, bool with_words) {
  std::vector<std::size_t> found;
  bool any_positive = false;
  for (std::size_t c = 0; c < table.columns().size(); ++c) {
    const Column& column = table.columns()[c];
    // Nearly all must be marks, so that one bad cell is an error, and does not hide a class.
    if (roles.reserved.contains(c) || is_metadata_name(column.name) || column.list_length > 0 ||
        10 * count_marks(column, {}) >= std::ssize(column.sample) ||
        (!with_words && std::ranges::any_of(column.sample, says_yes_or_no)))
      continue;
    found.push_back(c);
    any_positive = any_positive || count_marks(column, mark::present) > 0;
  }
  if (found.size() < 2 || !any_positive) found.clear();
  return found;
}

}  // namespace

bool holds_only_marks(const Column& column) { return count_marks(column, {}) == 0; }

void seek_marks(const Table& table, ColumnRoles& roles, const Needs& needs, Schema& schema) {
  if (!needs.reads_labels() && !needs.findings) return;
  roles.marks = find_marks(table, roles, false);
  if (!needs.reads_labels()) return;
  if (roles.marks.empty()) roles.marks = find_marks(table, roles, true);
  if (roles.marks.empty()) return;
  schema.warnings.push_back(
      fmt::format("{}: these yes-or-no columns are taken as the labels: {}. ‹label_column› names "
                  "others, or none",
                  table.origin(), listed(pick(table.names(), roles.marks))));
}

std::vector<std::string> labels_from_marks(const Table& table, std::span<const std::size_t> columns,
                                           const Cells& cells) {
  const std::vector<std::string> names = pick(table.names(), columns);
  std::vector<std::string> labels;
  std::vector<float> marks(columns.size());
  for (std::size_t i = 0; i < cells.numbers.rows(); ++i) {
    bool blank = true;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const auto found = mark_of(cells.texts[k][i]);
      if (!found) {
        fail(
            "{}: its `{}` is {:?}, and a column of labels like this may hold only 1, 0, -1, yes, "
            "no, true, false or nothing. If that column is not a label, name those that are with "
            "‹label_column›",
            locate({.origin = table.origin()}, {.table_rows = cells.row_numbers}, i), names[k],
            cells.texts[k][i]);
      }
      marks[k] = *found;
      blank = blank && says_missing(cells.texts[k][i]);
    }
    labels.push_back(blank ? "" : findings_text(marks, names));
  }
  return labels;
}

}  // namespace coverset
