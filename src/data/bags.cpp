#include "coverset/bags.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <unordered_map>

#include "base/fail.h"
#include "base/pipeline.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/placeholders.h"
#include "data/rows.h"

namespace coverset {
namespace {

/// Adding and taking away this rounds to a multiple of 2^-29. Sums of such numbers are exact, so
/// they do not depend on the rows' order.
constexpr double rounder = 0x1.8p23;
constexpr float least_logit = -1e4F;

/// In several chains, which the compiler can give to one vector.
double inverse_length(std::span<const float> row) {
  std::array<double, 8> sums{};
  std::size_t k = 0;
  for (; k + sums.size() <= row.size(); k += sums.size()) {
    for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += double{row[k + j]} * row[k + j];
  }
  return 1 / std::sqrt(std::accumulate(sums.begin(), sums.end(), squared_length(row.subspan(k))));
}

struct Bag {
  std::string name;
  std::string group = {};
  std::string source = {};
  std::set<std::string> labels = {};
  std::string problem = {};
  std::vector<double> values = {};
  double rows = 0;
  bool incomplete = false;
  /// Where it first occurs, if its name is a placeholder.
  std::string placeholder_at = {};
  std::vector<std::string> others = {};  ///< Its value in each of the rows' other columns.
};

class Pooler {
 public:
  Pooler(const Schema& schema, const FitOptions& options, BagReading how)
      : schema_(schema), options_(options), per_(options.per.value_or(Per::group)), how_(how) {}

  /// What each row is multiplied by. It may be called from any thread.
  std::vector<double> scales_of(const Rows& rows) const {
    check_shape(schema_, rows);
    std::vector<double> scales(rows.size(), 1);
    bool suspect = schema_.content != Content::features;
    for (std::size_t i = 0; schema_.content == Content::features && i < rows.size(); ++i) {
      scales[i] = inverse_length(rows.values.row(i));
      suspect = suspect || !std::isnormal(scales[i]);
    }
    if (suspect) check_values(schema_, rows, true);
    return scales;
  }

  void add(const Rows& rows, std::span<const double> scales) {
    const auto cell = [](const std::vector<std::string>& column, std::size_t i) {
      return column.empty() ? std::string_view() : column[i];
    };
    std::array<std::string_view, 4> last{};
    Bag* bag = nullptr;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::array own{bag_of(rows, i, per_), cell(rows.labels, i), group_of(rows, i),
                           cell(rows.sources, i)};
      if (bag == nullptr || own != last) {
        if (says_missing(own[0])) refuse_nameless(rows, i);
        bag = &describe(own[0], own[1], own[2], own[3]);
        // Tiles name the one file that they came from.
        const bool is_file = per_ == Per::slide && cell(rows.slide_ids, i).empty();
        if (bag->rows == 0 && bag->placeholder_at.empty() && !is_file && is_placeholder(own[0])) {
          bag->placeholder_at = locate(schema_, rows, i);
          // Only zeros must wait for the other names.
          if (!own[0].starts_with('0')) check_name(*bag);
        }
      }
      last = own;
      add_others(rows, i, *bag);
      if (rows.readable(i)) {
        add_values(rows.values.row(i), scales[i], *bag);
      } else if (bag->problem.empty()) {
        bag->problem = fmt::format("{}: {}", rows.id(i), rows.problems[i]);
      }
    }
  }

  Dataset finish() {
    for (const auto& [name, label, group, source] : schema_.bare_slides)
      describe(per_ == Per::slide ? name : group, label, group, source).incomplete = true;
    for (const BareSlide& row : schema_.missing_rows) note_missing(row);
    for (const Bag& bag : bags_) check_name(bag);
    const bool findings =
        how_.findings || std::ranges::any_of(bags_, [](const Bag& bag) {
          return lists_findings(std::vector(bag.labels.begin(), bag.labels.end()));
        });
    Dataset pooled{schema_, {.values = Matrix<float>(bags_.size(), schema_.width)}};
    Schema& schema = pooled.schema;
    schema.pooled = true;
    schema.tiled = false;
    schema.bare_slides.clear();
    schema.missing_rows.clear();
    Rows& rows = pooled.rows;
    for (const std::string& name : other_names_) rows.others.push_back({name});
    for (std::size_t b = 0; const Bag& bag : bags_) {
      rows.ids.push_back(bag.name);
      rows.groups.push_back(bag.group);
      rows.labels.push_back(label_of(bag, findings || !how_.labelled));
      rows.sources.push_back(bag.source);
      rows.problems.push_back(bag.rows == 0 && bag.problem.empty() ? std::string(no_tissue)
                                                                   : bag.problem);
      rows.incomplete.push_back(bag.incomplete && bag.rows > 0);
      rows.bag_sizes.push_back(static_cast<std::size_t>(bag.rows));
      for (std::size_t k = 0; k < rows.others.size(); ++k)
        rows.others[k].cells.push_back(bag.others.empty() ? "" : bag.others[k]);
      write_values(bag, findings, rows.values.row(b++));
    }
    for (auto* const column : {&rows.groups, &rows.labels, &rows.sources, &rows.problems}) {
      if (std::ranges::all_of(*column, &std::string::empty)) column->clear();
    }
    return pooled;
  }

 private:
  [[noreturn]] void refuse_nameless(const Rows& rows, std::size_t row) const {
    fail("{}: it names no {}, which ‹per={}› needs. Give {}", locate(schema_, rows, row),
         name_of(per_), name_of(per_),
         per_ == Per::group ? "a `group` column, ‹group_column› or ‹group_by›"_marked
                            : "slides, their .h5 files, or a `slide` column");
  }

  void check_name(const Bag& bag) const {
    const auto follows = [&](const Bag& other) { return starts_numbering(bag.name, other.name); };
    if (bag.placeholder_at.empty() || std::ranges::any_of(bags_, follows)) return;
    fail(
        "{}: its {} is {:?}, which is a placeholder that many patients can share, so ‹per={}› "
        "cannot give it one answer. Give each {} a name of its own in a `{}` column, or remove "
        "those rows",
        bag.placeholder_at, name_of(per_), bag.name, name_of(per_),
        per_ == Per::group ? "patient" : "slide", name_of(per_));
  }

  /// It makes no bag, since one that has no file gets no answer.
  void note_missing(const BareSlide& row) {
    const std::string& name = per_ == Per::slide ? row.name : row.group;
    if (says_missing(name) && schema_.grouped_by_headers) {
      fail(
          "{}: a file that ‹skip_missing› left out names no {}, so it is not known which answer "
          "lacks it. Give each row a name in a `{}` column, or remove the rows of missing files",
          schema_.origin, name_of(per_), name_of(per_));
    }
    if (places_.contains(group_key(name)))
      describe(name, row.label, row.group, row.source).incomplete = true;
  }

  Bag& describe(std::string_view name, std::string_view label, std::string_view group,
                std::string_view source) {
    const auto [found, is_new] = places_.try_emplace(group_key(name), bags_.size());
    if (is_new) bags_.push_back({std::string(name)});
    if (bags_.size() * schema_.width > limits::values || bags_.size() > limits::rows)
      fail(
          "{}: with one row for each group or slide, it exceeds the limits of {} rows and {} "
          "values",
          schema_.origin, limits::rows, limits::values);
    Bag& bag = bags_[found->second];
    if (!label.empty()) bag.labels.emplace(label);
    if (bag.source.empty()) bag.source = source;
    if (!source.empty() && bag.source != source && folded(bag.source) != folded(source)) {
      fail(
          "{}: the {} {:?} is at two sources, {:?} and {:?}. If it is really two that share a "
          "name, give each a name of its own. If it is the same one, give ‹source_column=none›",
          schema_.origin, name_of(per_), name, bag.source, source);
    }
    if (bag.group.empty()) bag.group = group;
    if (!group.empty() && bag.group != group && group_key(bag.group) != group_key(group)) {
      fail("{}: the slide {:?} is in two groups, {:?} and {:?}. Give each slide a name of its own",
           schema_.origin, name, bag.group, group);
    }
    return bag;
  }

  void add_others(const Rows& rows, std::size_t row, Bag& bag) {
    bag.others.resize(rows.others.size());
    for (std::size_t k = 0; const auto& [name, cells] : rows.others) {
      if (k == other_names_.size()) other_names_.push_back(name);
      std::string& own = bag.others[k++];
      if (own == cells[row] || says_missing(cells[row])) continue;
      own = own.empty() || group_key(own) == group_key(cells[row]) ? cells[row]
                                                                   : std::string(several_values);
    }
  }

  void add_values(std::span<const float> row, double scale, Bag& bag) const {
    const bool mean = options_.pool == Pooling::mean;
    bag.values.resize(row.size(), mean ? 0 : -HUGE_VAL);
    ++bag.rows;
    double* const values = bag.values.data();
    if (!mean) {
      for (std::size_t k = 0; k < row.size(); ++k) values[k] = std::max(values[k], row[k] * scale);
    } else if (schema_.content == Content::logits) {
      for (std::size_t k = 0; k < row.size(); ++k)
        values[k] += (std::max(row[k], least_logit) + rounder) - rounder;
    } else {
      for (std::size_t k = 0; k < row.size(); ++k)
        values[k] += (row[k] * scale + rounder) - rounder;
    }
  }

  void write_values(const Bag& bag, bool findings, std::span<float> out) const {
    double total = options_.pool == Pooling::mean ? bag.rows : 1;
    if (schema_.content == Content::features)
      total = std::sqrt(squared_length(std::span(bag.values)));
    if (schema_.content == Content::probabilities && options_.pool == Pooling::max && !findings)
      total = std::accumulate(bag.values.begin(), bag.values.end(), 0.0);
    for (std::size_t k = 0; total > 0 && k < bag.values.size(); ++k)
      out[k] = static_cast<float>(bag.values[k] / total);
  }

  std::string label_of(const Bag& bag, bool may_join) const {
    if (bag.labels.empty()) return {};
    const std::string& first = *bag.labels.begin();
    if (std::ranges::all_of(
            bag.labels, [&](const auto& label) { return group_key(label) == group_key(first); }))
      return first;
    if (!options_.ordered.empty()) {
      // An unknown label comes out on top, so that it is refused later.
      return std::ranges::max(bag.labels, {}, [&](const std::string& label) {
        return grades_.find(label).value_or(limits::grades);
      });
    }
    if (may_join)
      return std::accumulate(bag.labels.begin(), bag.labels.end(), std::string(), joined_findings);
    fail(
        "{}: the {} {:?} has the labels {}, and ‹per› needs one label for each. If the labels are "
        "grades, give ‹ordered› to use the highest",
        schema_.origin, name_of(per_), bag.name,
        listed(std::vector(bag.labels.begin(), bag.labels.end())));
  }

  const Schema& schema_;
  const FitOptions& options_;
  Per per_;
  BagReading how_;
  NameIndex grades_{options_.ordered};
  std::vector<Bag> bags_;
  std::vector<std::string> other_names_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace

std::string_view bag_of(const Rows& rows, std::size_t row, Per per) {
  const auto& names = per == Per::group ? rows.groups : rows.slide_ids;
  if (!names.empty() && !names[row].empty()) return names[row];
  return per == Per::slide && !rows.tiles.empty() ? std::string_view(rows.tiles[row].slide) : "";
}

Dataset pool_rows(RowSource& rows, const FitOptions& options, BagReading how,
                  const BatchWatcher& watch) {
  struct Batch {
    Rows rows;
    std::vector<double> scales;
  };
  constexpr std::size_t batch_values = 1 << 18;
  const std::size_t batch_rows =
      std::clamp<std::size_t>(batch_values / (rows.schema().width + 1), 32, 1024);
  Pooler pooler(rows.schema(), options, how);
  run_in_order<Batch>(
      4,
      [&]() -> std::optional<Batch> {
        Rows next = rows.read(batch_rows);
        return next.size() > 0 ? std::optional(Batch{std::move(next), {}}) : std::nullopt;
      },
      [&](Batch& batch) { batch.scales = pooler.scales_of(batch.rows); },
      [&](const Batch& batch) {
        pooler.add(batch.rows, batch.scales);
        if (watch) watch(batch.rows);
      });
  return pooler.finish();
}

}  // namespace coverset
