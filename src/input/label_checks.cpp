#include "input/label_checks.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"
#include "input/changed_rows.h"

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

std::string describe_unknown(const Column& column) {
  const auto found = std::ranges::find_if(column.sample, [](const std::string& cell) {
    const std::string key = folded(cell);
    return key == "unknown" || key == "?" || key == "missing" || key.starts_with("unlabel");
  });
  if (found == column.sample.end()) return {};
  return fmt::format(
      "`{}` has `{}`, which looks like a missing label, and would be read as a class", column.name,
      *found);
}

struct UnlabelledRows {
  /// Gives the rows to keep.
  std::vector<std::size_t> sift(std::vector<std::string>& labels, bool single) {
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      std::string& label = labels[i];
      std::size_t& cause = label.empty() ? unlabelled : not_single;
      if (single && lists_findings({&label, 1})) label = std::string(single_label(label));
      label.empty() ? static_cast<void>(++cause) : kept.push_back(i);
    }
    return kept;
  }

  void tell(Schema& schema, std::size_t all) const {
    const std::string_view unit = schema.pooled ? "groups or slides" : "rows";
    if (unlabelled + not_single == all && all > 0)
      fail("{}: none of its {} {} has {} label", schema.origin, all, unit,
           not_single > 0 ? "exactly one" : "a");
    if (unlabelled > 0) {
      schema.warnings.push_back(
          fmt::format("{}: {} of {} {} are unlabelled, and are left out. If those were the hard "
                      "cases, the guarantee is only for the others",
                      schema.origin, unlabelled, all, unit));
    }
    if (not_single > 0) {
      schema.warnings.push_back(
          fmt::format("{}: {} of {} {} have several labels or none, and are left out. The "
                      "guarantee is only for images with exactly one",
                      schema.origin, not_single, all, unit));
    }
  }

  std::size_t unlabelled = 0;
  std::size_t not_single = 0;
};

class Labelled final : public ChangedRows {
 public:
  Labelled(std::unique_ptr<RowSource> source, bool single)
      : ChangedRows(std::move(source)), single_(single) {}

 private:
  void change(Rows& rows) override {
    const std::vector<std::size_t> kept = left_out_.sift(rows.labels, single_);
    if (rows.first + rows.size() == size()) left_out_.tell(schema_, size());
    if (kept.size() == rows.labels.size()) return;
    Rows result = select(rows, kept);
    result.first = rows.first;
    // So that a message can still say which row it means.
    for (std::size_t k = result.ids.size(); k < kept.size(); ++k)
      result.ids.push_back(rows.id(kept[k]));
    rows = std::move(result);
  }

  bool single_;
  UnlabelledRows left_out_;
};

}  // namespace

void clear_missing(std::vector<std::string>& cells) {
  for (std::string& cell : cells) {
    if (says_missing(cell)) cell.clear();
  }
}

void check_label_column(const Table& table, const ColumnRoles& roles, const ReadOptions& options,
                        Schema& schema) {
  if (!options.labelled || !roles.label) return;
  const Column& chosen = table.columns()[*roles.label];
  const std::string unknown = describe_unknown(chosen);
  const bool settled =
      !options.label_columns.empty() || column_key(chosen.name).starts_with("label");
  for (const Column& other : table.columns()) {
    if (settled || &other == &chosen || !is_label_name(other.name) || say_the_same(chosen, other))
      continue;
    fail("{}: `{}` and `{}` could each be the label{}. Name it with ‹label_column›. It has: {}",
         schema.origin, chosen.name, other.name, unknown.empty() ? "" : "; " + unknown,
         listed(table.names()));
  }
  if (!unknown.empty())
    schema.warnings.push_back(
        fmt::format("{}: {}. Empty those cells to leave the rows out", schema.origin, unknown));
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
  list.schema.warnings.push_back(
      fmt::format("{}: {} files have different labels on several rows, such as {} with {}. Each "
                  "file is one row, with all its labels",
                  list.schema.origin, with_several.size(), list.rows.id(example), labels[example]));
  list.rows.labels = std::move(labels);
  list.rows = select(list.rows, kept);
  list.paths = pick(list.paths, kept);
}

std::unique_ptr<RowSource> without_unlabelled(std::unique_ptr<RowSource> source, bool single) {
  return std::make_unique<Labelled>(std::move(source), single);
}

void leave_out_unlabelled(ImageList& list, bool single) {
  UnlabelledRows left_out;
  const std::vector<std::size_t> kept = left_out.sift(list.rows.labels, single);
  if (kept.size() == list.rows.labels.size()) return;
  left_out.tell(list.schema, list.paths.size());
  list.rows = select(list.rows, kept);
  list.paths = pick(list.paths, kept);
  list.frames = pick(list.frames, kept);
}

Rows labelled_rows(const ImageList& list, const ReadOptions& options) {
  Rows rows = list.rows;
  if (!options.per || rows.labels.empty()) return rows;
  const std::vector<std::size_t> kept = UnlabelledRows().sift(rows.labels, options.single_label);
  return select(rows, kept);
}

}  // namespace coverset
