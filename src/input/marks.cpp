#include "input/marks.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"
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

/// Such a column often describes the patient or the study, and is sometimes a finding.
bool is_named_as_a_fact(const std::string& name) {
  static const RE2 words(
      "smok|alcohol|pregnan|history|^(is)?(dead|death|died|deceased|alive|censor|event|train|test|"
      "val$|valid|holdout|includ|exclud|usable|(un)?gradable|consent|contrast|inpatient|icu$|"
      "portable|frontal|lateral$|verified|confirmed|reviewed|treated)");
  return RE2::PartialMatch(column_key(name), words);
}

bool could_be_marks(const Column& column) {
  // Nearly all must be marks, so that one bad cell is an error, and does not hide a class.
  if (column.list_length > 0 || column.holds_images ||
      10 * count_marks(column, {}) >= std::ssize(column.sample))
    return false;
  // PT is a finding in one public table, and no patient's id is only ever 0 or 1.
  return !is_metadata_name(column.name) ||
         (is_like_a_patient(column.name) && count_marks(column, {}) == 0);
}

[[noreturn]] void ask_for_marks(const Table& table, std::span<const std::size_t> columns,
                                std::string_view doubt) {
  const std::vector<std::string> names = pick(table.names(), columns);
  fail(
      "{}: these columns could be its labels: {}. But {}. Name those that are, as in "
      "‹label_column={}›",
      table.origin(), listed(names), doubt, fmt::join(names, ","));
}

/// Whether a blank is all that the columns have to say that something is absent.
bool only_mark_presence(const Table& table, std::span<const std::size_t> columns,
                        const Cells& cells) {
  const auto all_present = [](const std::vector<std::string>& texts) {
    return std::ranges::all_of(
        texts, [](const auto& x) { return says_missing(x) || mark_of(x) == mark::present; });
  };
  return std::ranges::all_of(std::span(cells.texts).first(columns.size()), all_present) &&
         std::ranges::all_of(columns,
                             [&](std::size_t c) { return all_present(table.columns()[c].sample); });
}

}  // namespace

bool holds_only_marks(const Column& column) { return count_marks(column, {}) == 0; }

void seek_marks(const Table& table, ColumnRoles& roles, const Needs& needs, Schema& schema) {
  if (!needs.reads_labels() && !needs.findings) return;
  const std::vector<Column>& columns = table.columns();
  const auto in_words = [&](std::size_t c) {
    return std::ranges::any_of(columns[c].sample, says_yes_or_no);
  };
  const auto in_numbers = [&](std::size_t c) {
    return !in_words(c) && !std::ranges::all_of(columns[c].sample, says_missing);
  };
  const auto is_fact = [&](std::size_t c) { return is_named_as_a_fact(columns[c].name); };
  std::vector<std::size_t> found = every_index(columns.size());
  std::erase_if(found, [&](std::size_t c) {
    return roles.reserved.contains(c) || !could_be_marks(columns[c]);
  });
  const NameIndex findings(needs.classes.first(needs.findings ? needs.classes.size() : 0));
  const auto is_known = [&](std::size_t c) { return findings.find(columns[c].name).has_value(); };
  const bool any_numbers = std::ranges::any_of(found, in_numbers);
  // A predictor's findings settle what would be in doubt.
  const bool is_settled = std::ranges::any_of(found, is_known);
  std::erase_if(found, [&](std::size_t c) {
    if (is_known(c)) return false;
    if (is_settled || !needs.reads_labels()) return in_words(c) || is_fact(c);
    return any_numbers && in_words(c) && is_fact(c);
  });
  const auto has_positive = [&](std::size_t c) {
    return count_marks(columns[c], mark::present) > 0;
  };
  if (found.size() < 2 || std::ranges::none_of(found, has_positive)) return;
  // An empty column of remarks must not make findings of one column of 1 and 0.
  if (std::ranges::count_if(
          found, [&](std::size_t c) { return in_numbers(c) || in_words(c) || is_known(c); }) < 2 &&
      table.size() <= columns[0].sample.size())
    return;
  roles.marks = found;
  if (!needs.reads_labels()) return;
  roles.marks_are_guessed = true;
  std::ranges::copy_if(found, std::inserter(roles.empty_marks, roles.empty_marks.end()),
                       std::not_fn(is_known));
  const auto word = std::ranges::find_if(found, in_words);
  if (!is_settled && any_numbers && word != found.end())
    ask_for_marks(table, found,
                  fmt::format("`{}` has yes and no, unlike others", columns[*word].name));
  if (const auto fact = std::ranges::find_if(found, is_fact); !is_settled && fact != found.end())
    ask_for_marks(table, found, fmt::format("`{}` may be no finding", columns[*fact].name));
  schema.warnings.push_back(
      fmt::format("{}: these yes-or-no columns are taken as the labels: {}. "
                  "‹label_column› names others, or none"_marked,
                  table.origin(), listed(pick(table.names(), roles.marks))));
}

std::vector<std::string> labels_from_marks(const Table& table, ColumnRoles& roles,
                                           const Cells& cells) {
  const std::vector<std::size_t>& columns = roles.marks;
  const bool blank_is_absent = only_mark_presence(table, columns, cells);
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (!std::ranges::all_of(cells.texts[k], says_missing)) roles.empty_marks.erase(columns[k]);
  }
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
    if (blank && blank_is_absent && roles.marks_are_guessed)
      ask_for_marks(table, columns,
                    "they hold only 1 or nothing, so a row with nothing could be normal or "
                    "unlabelled. If you name them, it is normal");
    labels.push_back(blank && !blank_is_absent ? "" : findings_text(marks, names));
  }
  return labels;
}

void drop_empty_marks(const Table& table, const ColumnRoles& roles, Schema& schema) {
  if (roles.empty_marks.empty()) return;
  const std::string all = listed(schema.label_columns);
  for (const std::size_t c : roles.empty_marks)
    std::erase(schema.label_columns, table.columns()[c].name);
  std::string& from = schema.account.labels_from;
  from.replace(from.find(all), all.size(), listed(schema.label_columns));
}

}  // namespace coverset
