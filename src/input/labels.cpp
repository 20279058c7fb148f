#include "input/labels.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "data/account.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"
#include "grouping/name_fields.h"
#include "input/column_names.h"

namespace coverset {
namespace {

bool say_the_same(const Column& a, const Column& b) {
  std::set<std::pair<std::string, std::string>> pairs;
  for (std::size_t i = 0; i < std::min(a.sample.size(), b.sample.size()); ++i)
    pairs.emplace(a.sample[i], b.sample[i]);
  const std::size_t values = std::set(a.sample.begin(), a.sample.end()).size();
  return values > 1 && pairs.size() == values &&
         values == std::set(b.sample.begin(), b.sample.end()).size();
}

/// The other class, and then the one whose probability the named column has.
std::vector<std::string> two_classes(const std::string& column, std::span<const std::string> labels,
                                     const std::string& origin) {
  std::map<std::string, std::string> found;
  for (const std::string& label : labels) found.emplace(group_key(label), label);
  if (found.size() > 2) {
    fail(
        "{}: `{}` is one probability, and there are {} labels: {}. Give a column for each, such as "
        "prob_{}",
        origin, column, found.size(), listed(labels), labels[0]);
  }
  const std::string named = class_in_name(column);
  if (!named.empty() && (found.size() < 2 || found.contains(group_key(named)))) {
    found.erase(group_key(named));
    return {found.empty() ? "not " + named : found.begin()->second, named};
  }
  for (const auto& [no, yes] :
       {std::pair("0", "1"), {"false", "true"}, {"no", "yes"}, {"negative", "positive"}}) {
    if (found.size() == found.count(no) + found.count(yes))
      return {found.try_emplace(no, no).first->second, found.try_emplace(yes, yes).first->second};
  }
  fail("{}: `{}` does not say which of {} it is the probability of. Name it like prob_{}", origin,
       column, listed(labels), labels[0]);
}

}  // namespace

void check_label_column(const Table& table, const ColumnRoles& roles) {
  if (!roles.label) return;
  const Column& chosen = table.columns()[*roles.label];
  if (column_key(chosen.name).starts_with("label")) return;
  for (const Column& other : table.columns()) {
    if (&other == &chosen ||
        std::ranges::count(usual_names().labels, column_key(other.name)) == 0 ||
        say_the_same(chosen, other))
      continue;
    const auto unknown = std::ranges::find(chosen.sample, "unknown", folded);
    fail("{}: `{}` and `{}` could each be the label{}. Name it with ‹label_column›. It has: {}",
         table.origin(), chosen.name, other.name,
         unknown == chosen.sample.end() ? "" : fmt::format(", and the first has `{}`", *unknown),
         listed(table.names()));
  }
}

void label_by_folders(ImageList& list, const std::filesystem::path& root, const Needs& needs) {
  std::vector<std::string> labels;
  for (const auto& path : list.paths) {
    const auto folders = path.lexically_relative(root).parent_path();
    labels.push_back(folders.empty() || *folders.begin() == ".." ? "" : folders.begin()->string());
  }
  const std::vector<std::string> classes = sorted_distinct(labels);
  // A manifest's files may lie anywhere, and new images are often in folders by day or site.
  if (!list.rows.table_rows.empty() && (classes.size() < 2 || std::ranges::count(labels, "") > 0))
    return;
  const NameIndex expected(needs.classes);
  if (std::ranges::none_of(classes, [&](const std::string& name) {
        return needs.reads_labels() || needs.classes.empty() || expected.find(name);
      }))
    return;
  std::vector<std::string> splits;
  std::ranges::copy_if(classes, std::back_inserter(splits), is_split);
  const auto training =
      std::ranges::find_if(splits, [](const auto& x) { return folded(x).starts_with("train"); });
  if (needs.reads_labels() && training != splits.end() &&
      (splits.size() > 1 || classes.size() == 1))
    fail(
        "{}: its folders {} look like parts of a data set, and not like classes. Give one, such as "
        "{}",
        root.string(), listed(splits), (root / *training).string());
  list.rows.labels = std::move(labels);
  list.schema.account.labels_from = "the folders' names";
}

void join_rows_of_a_file(ImageList& list) {
  std::vector<std::string> labels = list.rows.labels;
  std::map<std::string_view, std::size_t> first_rows;
  std::set<std::size_t> with_several;
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::size_t first = first_rows.try_emplace(list.paths[i].native(), i).first->second;
    if (first == i) kept.push_back(i);
    if (labels[i].empty() || group_key(labels[first]) == group_key(labels[i])) continue;
    if (!labels[first].empty()) with_several.insert(first);
    labels[first] = joined_findings(labels[first], labels[i]);
  }
  if (with_several.empty()) return;
  const std::size_t example = *with_several.begin();
  warn(list.schema, fmt::format("{} files have different labels on several rows, such as {} with "
                                "{}. Each file is one row, with all its labels",
                                with_several.size(), list.rows.id(example), labels[example]));
  list.rows.labels = std::move(labels);
  keep(list, kept);
}

void drop_stale_classes(Schema& schema, std::span<const std::string> labels, const Given& given,
                        const Needs& needs) {
  if (schema.content != Content::features || schema.classes.empty() || !given.classes.empty() ||
      !needs.reads_labels())
    return;
  const NameIndex classes(schema.classes);
  const std::vector<std::string> names = findings_in(sorted_distinct(labels));
  const auto other = std::ranges::find_if(
      names, [&](const auto& name) { return !classes.find(name) && !means_no_finding(name); });
  if (other == names.end()) return;
  if (!schema.prototypes.empty() && !needs.content)
    warn(schema,
         fmt::format("its prototypes are not used, since none is for the new label {:?}", *other));
  schema.classes.clear();
  schema.prototypes = {};
}

OneProbability::OneProbability(Schema& schema, const Needs& needs) {
  schema.width = 2;
  // The predictor's own column needs no labels to say what it means.
  const std::vector<std::string>& columns = schema.provenance.columns;
  if (columns.empty() || std::ranges::equal(columns, needs.columns) || !schema.classes.empty())
    return;
  column_ = columns[0];
  if (!needs.classes.empty()) name_classes(schema, needs.classes);
}

void OneProbability::complete(Schema& schema, Rows& rows, bool is_last) {
  Matrix<float> both(rows.size(), 2);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const float p = both(i, 1) = rows.values(i, 0);
    if (p < 0 || p > 1)
      fail("{}: its probability is {}, which is not from 0 to 1", locate(schema, rows, i), p);
    both(i, 0) = 1 - p;
  }
  rows.values = std::move(both);
  if (column_.empty()) return;
  std::ranges::copy(rows.labels, std::back_inserter(labels_));
  labels_ = sorted_distinct(labels_);
  if (is_last) name_classes(schema, labels_);
}

void OneProbability::name_classes(Schema& schema, std::span<const std::string> labels) {
  schema.classes = two_classes(column_, labels, schema.origin);
  warn(schema, fmt::format("`{}` is taken as the probability of {}, against {}",
                           std::exchange(column_, {}), schema.classes[1], schema.classes[0]));
}

std::vector<std::size_t> LabelSieve::sift(std::vector<std::string>& labels) {
  std::vector<std::size_t> kept;
  rows += labels.size();
  for (std::size_t i = 0; i < labels.size(); ++i) {
    std::string& label = labels[i];
    if (label.empty()) ++unlabelled;
    if (single && lists_findings({&label, 1})) {
      std::string one(single_label(label));
      if (one.empty()) ++(label.starts_with(no_findings_text) ? with_none : with_several);
      if (!one.empty() && label.find('?') != std::string::npos) ++with_uncertain;
      label = std::move(one);
    }
    if (!label.empty()) kept.push_back(i);
  }
  return kept;
}

void LabelSieve::conclude(Schema& schema) const {
  const std::string_view unit = schema.pooled ? "groups or slides" : "rows";
  const std::size_t not_single = with_none + with_several;
  if (unlabelled + not_single == rows && rows > 0)
    fail("{}: none of its {} {} has {} label", schema.origin, rows, unit,
         not_single > 0 ? "exactly one" : "a");
  const std::string plural = schema.pooled ? "bags" : "rows";
  count_left_out(schema.account, "unlabelled " + plural, unlabelled);
  count_left_out(schema.account, "multi-label " + plural, with_several);
  count_left_out(schema.account, "no-finding " + plural, with_none);
  if (unlabelled > 0 && warns_of_unlabelled)
    warn(schema, fmt::format("{} of {} {} are unlabelled, and are left out. If those were the hard "
                             "cases, the guarantee is only for the others",
                             unlabelled, rows, unit));
  if (with_uncertain > 0)
    warn(schema, fmt::format("{} {} have one positive label and an uncertain one, which is ignored",
                             with_uncertain, unit));
  if (not_single > 0)
    warn(schema, fmt::format("{0} of {1} {2} have several labels or none, and are left out: of {1} "
                             "{2}, {3} have no positive label and {4} have several. The guarantee "
                             "is only for images with exactly one",
                             not_single, rows, unit, with_none, with_several));
}

}  // namespace coverset
