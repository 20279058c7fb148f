#include "fitting/label_doubts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"

namespace coverset {
namespace {

using Doubt = std::optional<std::string>;

constexpr std::string_view only_classes =
    "coverset predicts classes, and does not predict measurements or masks";

std::string locate_label(const Schema& schema, const Rows& rows, const std::string& label) {
  const auto row = std::ranges::find(rows.labels, label) - rows.labels.begin();
  return locate(schema, rows, static_cast<std::size_t>(row));
}

/// A patient's other rows with that label are no further evidence.
std::vector<std::size_t> first_of_each_group_and_label(const Rows& rows) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  auto firsts = every_index(rows.labels.size());
  std::erase_if(firsts, [&](std::size_t i) {
    const std::string_view group = group_of(rows, i);
    return rows.labels[i].empty() ||
           (!group.empty() && !seen.emplace(group, rows.labels[i]).second);
  });
  return firsts;
}

std::string describe_missing_label(const Schema& schema, const Rows& rows, const std::string& label,
                                   std::string_view reason = {}) {
  return fmt::format(
      "{}: it has `{}`, which looks like a missing label, and would be read as a class. {}{} to "
      "leave the rows out",
      locate_label(schema, rows, label), label, reason,
      rows.table_rows.empty() ? "Remove those rows, or empty their labels," : "Empty those cells");
}

/// One slip in a column of classes would make findings of them all.
Doubt doubt_rare_lists(const Schema& schema, const Rows& rows) {
  const std::vector<std::string>& labels = rows.labels;
  const auto is_list = [](const std::string& label) { return lists_findings({&label, 1}); };
  const auto first = std::ranges::find_if(labels, is_list);
  const auto lists = std::ranges::count_if(labels, [&](const std::string& label) {
    const std::string key = folded(label);  // These two are usual as classes too.
    return is_list(label) || (means_no_finding(label) && key != "normal" && key != "healthy");
  });
  if (first == labels.end() || 20 * lists > std::ssize(labels)) return {};
  return fmt::format(
      "{}: its label is {:?}, so all labels are taken as findings. Only {} of {} rows have several "
      "labels or none. If the labels are classes, correct those rows or give ‹single_label›"_marked,
      locate_label(schema, rows, *first), *first, lists, labels.size());
}

Doubt doubt_missing_name(const Schema& schema, const Rows& rows,
                         std::span<const std::string> names) {
  const auto found = std::ranges::find_if(names, [](const std::string& name) {
    const std::string key = folded(name);
    return key == "unknown" || key == "?" || key == "missing" || key.starts_with("unlabel");
  });
  if (found == names.end()) return {};
  return describe_missing_label(schema, rows, *found);
}

/// Two classes are often written as -1 and 1, and a scale may have several steps below 0.
Doubt doubt_negative_label(const Schema& schema, const Rows& rows,
                           std::span<const std::string> names) {
  std::vector<std::string> others;
  std::vector<std::string> negative;
  for (const std::string& name : names)
    (parse_number(name).value_or(0) < 0 ? negative : others).push_back(name);
  if (negative.size() != 1 || others.size() < 2) return {};
  return describe_missing_label(
      schema, rows, negative[0],
      fmt::format("{} beside {} usually means no label. ", negative[0], listed(others)));
}

void refuse_mask_files(const Schema& schema, const Rows& rows, std::span<const std::string> names) {
  const auto is_file = [](const std::string& name) {
    constexpr auto endings = std::to_array<std::string_view>(
        {".png", ".jpg", ".jpeg", ".tif",  ".tiff",    ".bmp", ".gif",
         ".dcm", ".nii", ".gz",   ".nrrd", ".mha",     ".mhd", ".npy",
         ".npz", ".mat", ".h5",   ".json", ".geojson", ".xml", ".txt"});
    return std::ranges::count(endings, extension_of(trimmed(name))) > 0;
  };
  if (2 * std::ranges::count_if(names, is_file) <= std::ssize(names)) return;
  const std::string& example = *std::ranges::find_if(names, is_file);
  fail(
      "{}: its label is {:?}, which names a file, such as a mask. {}. Give each row a class, and "
      "name that column with ‹label_column›. For bands of a mask's size, also give ‹ordered›",
      locate_label(schema, rows, example), example, only_classes);
}

enum class Measured { no, perhaps, evidently };

/// From the number of patients at each value. Classes are numbered from 0 or 1, or are codes that
/// lie far apart and recur. A measurement fills some other range, or hardly ever recurs.
Measured judge_numbers(const std::map<double, std::size_t>& patients) {
  constexpr std::size_t most_grades = 9;
  constexpr std::size_t enough_patients = 9;  // To rule a class out at the usual miss rate.
  constexpr double oldest_age = 110;
  if (patients.size() <= most_grades) return Measured::no;
  const double low = patients.begin()->first;
  const double range = patients.rbegin()->first - low;
  std::vector<std::size_t> counts;
  std::int64_t step = 0;
  bool whole = true;
  for (const auto& [value, count] : patients) {
    counts.push_back(count);
    whole = whole && value == std::round(value);
    if (range < 1e15) step = std::gcd(step, std::llround(value - low));
  }
  std::ranges::sort(counts);
  const std::size_t median = counts[counts.size() / 2];
  const bool scarce = median < enough_patients;
  if (!whole) return scarce ? Measured::evidently : Measured::perhaps;
  // Equal counts are the mark of a support set that was collected class by class.
  const bool by_chance = scarce && counts.front() < counts.back();
  if (2 * static_cast<double>(counts.size()) * static_cast<double>(step) < range) {
    if (by_chance && median == 1) return Measured::evidently;
    return low > 1 && low + range <= oldest_age ? Measured::perhaps : Measured::no;
  }
  if (low <= 1 && step == 1) return by_chance ? Measured::perhaps : Measured::no;
  return by_chance ? Measured::evidently : Measured::perhaps;
}

Doubt doubt_measurements(const Schema& schema, const Rows& rows,
                         std::span<const std::string> names) {
  if (!std::ranges::all_of(names, [](const auto& x) { return parse_number(x).has_value(); }))
    return {};
  std::map<double, std::size_t> patients;
  for (const std::size_t i : first_of_each_group_and_label(rows))
    ++patients[parse_number(rows.labels[i]).value_or(0)];
  const Measured measured = judge_numbers(patients);
  if (measured == Measured::no) return {};
  std::string text = fmt::format(
      "{}: its labels are {} different numbers from {} to {}, which look like a measurement, such "
      "as an age. {}. Divide the values into a few bands, and name those in order with ‹ordered›"_marked,
      schema.origin, patients.size(), names.front(), names.back(), only_classes);
  if (measured == Measured::perhaps) return text + ". As it is, each number is a class";
  fail(
      "{}. If each number is a grade, name them all with ‹ordered›. If each is a class, write it "
      "as a name, such as c{}",
      text, names.front());
}

/// For each class, how many of its rows have their largest output in each column.
using TopColumns = std::vector<std::map<std::size_t, std::size_t>>;

std::size_t rows_with_top(const TopColumns& tops, std::size_t c, std::size_t column) {
  const auto found = tops[c].find(column);
  return found == tops[c].end() ? 0 : found->second;
}

/// The class of each column, if giving each class the column that it alone favours makes far more
/// rows right than chance would. Otherwise nothing.
std::vector<std::size_t> evident_order(const TopColumns& tops) {
  std::map<std::size_t, std::vector<std::size_t>> favouring;
  for (std::size_t c = 0; c < tops.size(); ++c) {
    if (tops[c].empty()) continue;
    const auto top = std::ranges::max_element(
        tops[c], {}, [&](const auto& one) { return std::pair(one.second, one.first == c); });
    favouring[top->first].push_back(c);
  }
  auto order = every_index(tops.size());
  std::size_t moved = 0;
  std::size_t rows = 0;
  std::size_t before = 0;
  std::size_t after = 0;
  for (const auto& [column, classes] : favouring) {
    const std::size_t c = classes[0];
    if (classes.size() > 1 || c == column) continue;
    std::swap(order[column], *std::ranges::find(order, c));
    ++moved;
    for (const auto& [top, count] : tops[c]) rows += count;
    before += rows_with_top(tops, c, c);
    after += rows_with_top(tops, c, column);
  }
  // A class's first row is right in the column that was chosen for it, so it is no evidence.
  const double gain = static_cast<double>(after - moved) - static_cast<double>(before);
  const bool evident = moved > 1 && 3 * after > rows && after > 2 * before &&
                       gain > 3 * std::sqrt(static_cast<double>(after + before));
  return evident ? order : std::vector<std::size_t>();
}

Doubt doubt_column_order(const Schema& schema, const Rows& rows) {
  check_shape(schema, rows);
  const std::vector<std::string> classes = class_names(schema, rows);
  const auto labels = label_indices(schema, rows, classes);
  const auto firsts = first_of_each_group_and_label(rows);
  TopColumns tops(classes.size());
  for (const std::size_t i : firsts) ++tops[labels[i]][index_of_largest(rows.values.row(i))];
  auto order = evident_order(tops);
  if (order.empty()) return {};
  const auto percent_right = [&](std::span<const std::size_t> of_column) {
    std::size_t right = 0;
    for (std::size_t column = 0; const std::size_t c : of_column)
      right += rows_with_top(tops, c, column++);
    return 100 * static_cast<double>(right) / static_cast<double>(firsts.size());
  };
  // Training tools often sort numbers as text, and that also places the classes with few rows.
  if (auto as_text = order_by(classes); percent_right(as_text) >= percent_right(order))
    order = std::move(as_text);
  return fmt::format(
      "{}: its columns seem to be in another order ({}), in which {:.0f}% of the rows are right. "
      "They are read as {}, in which {:.0f}% are. Name the columns in their true order with "
      "`classes`, or name a table's columns like prob_{}",
      schema.origin, listed(pick(classes, order)), percent_right(order), listed(classes),
      percent_right(every_index(classes.size())), classes[0]);
}

}  // namespace

std::vector<std::string> label_doubts(const Schema& schema, const Rows& rows,
                                      const FitOptions& options) {
  const std::vector<std::string> names = sorted_distinct(rows.labels);
  if (names.empty()) return {};
  refuse_mask_files(schema, rows, names);
  std::vector<std::string> doubts;
  const auto add = [&](Doubt doubt) {
    if (doubt) doubts.push_back(std::move(*doubt));
  };
  add(doubt_missing_name(schema, rows, names));
  if (lists_findings(names)) {
    add(doubt_rare_lists(schema, rows));
    return doubts;
  }
  const bool outputs = schema.content != Content::features;
  // Grades, prototypes and a classifier's columns each show that the numbers are meant as classes.
  if (options.ordered.empty()) {
    if (!outputs && schema.prototypes.empty()) add(doubt_measurements(schema, rows, names));
    add(doubt_negative_label(schema, rows, names));
  }
  if (outputs && !rows.values.empty()) add(doubt_column_order(schema, rows));
  return doubts;
}

std::optional<std::string> doubt_incomplete_bags(const Schema& schema, const Rows& bags) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < bags.incomplete.size(); ++i) {
    if (bags.incomplete[i]) names.push_back(bags.id(i));
  }
  if (names.empty()) return {};
  return fmt::format(
      "{}: {} of {} groups or slides are incomplete, since a file is missing or a slide has no "
      "tissue. Each is fitted on its other rows, which may not show what its label says: {}",
      schema.origin, names.size(), bags.size(), listed(names));
}

}  // namespace coverset
