#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "conformal/fitted.h"
#include "coverset/explain.h"
#include "data/findings.h"
#include "data/own_features.h"
#include "data/rows.h"
#include "grouping/groups.h"
#include "kernels/product.h"

namespace coverset {
namespace {

/// Support rows are multiplied this many at a time, which bounds a thread's memory.
constexpr std::size_t compared_at_once = 1024;

bool is_seen_whole(const Rows& rows, const Summary& summary) {
  return rows.values.cols() == summary.width || rows.size() == 0;
}

/// The features that the predictor sees.
Matrix<float> seen_values(const Schema& schema, const Rows& rows, const Summary& summary) {
  if (is_seen_whole(rows, summary)) return rows.values;
  return own_values(parts_of_rows(schema, summary), rows.values);
}

/// Each row's classes: one, or the findings that it has.
std::vector<std::vector<std::int32_t>> classes_of_rows(const Dataset& support,
                                                       const Summary& summary) {
  std::vector<std::vector<std::int32_t>> classes;
  if (summary.findings.empty()) {
    for (const std::int32_t c : label_indices(support.schema, support.rows, summary.classes))
      classes.push_back({c});
    return classes;
  }
  const Matrix<float> marks = marks_of(support.schema, support.rows, summary.findings);
  classes.resize(marks.rows());
  for (std::size_t i = 0; i < marks.rows(); ++i) {
    for (std::size_t k = 0; k < marks.cols(); ++k) {
      if (marks(i, k) == mark::present) classes[i].push_back(static_cast<std::int32_t>(k));
    }
  }
  return classes;
}

void check_own_support(const Fitted& fitted, const Dataset& support, const Matrix<float>& values,
                       std::span<const std::vector<std::int32_t>> classes) {
  constexpr std::string_view remedy =
      "Give ‹explain› the same labelled input that `fit` was given"_marked;
  const Summary& summary = fitted.saved.summary;
  const Training& training = fitted.saved.training;
  std::map<std::optional<std::size_t>, std::set<std::int32_t>> trained_as;
  for (std::size_t i = 0; summary.findings.empty() && i < training.features.rows(); ++i)
    trained_as[fitted.sketches.find(training.features.row(i))].insert(training.labels.at(i));

  std::vector<std::size_t> counts(summary.named_classes().size());
  for (std::size_t i = 0; i < values.rows(); ++i) {
    const auto sketch = fitted.sketches.find(values.row(i));
    if (!sketch)
      fail("{}: the predictor was not fitted on this row. {}",
           locate(support.schema, support.rows, i), remedy);
    for (const std::int32_t c : classes[i]) ++counts[c];
    if (const auto stored = trained_as.find(sketch);
        stored != trained_as.end() && !stored->second.contains(summary.outcomes.of(classes[i][0])))
      fail("{}: its label is not the one that the predictor was fitted with. {}",
           locate(support.schema, support.rows, i), remedy);
  }
  // An ensemble may have left out some rows that its experts knew.
  const bool left_some_out = summary.ensemble && summary.ensemble->seen_rows > 0;
  for (std::size_t c = 0; c < counts.size(); ++c) {
    const std::size_t wanted = summary.by_class[c].rows;
    if (counts[c] < wanted || (counts[c] > wanted && !left_some_out))
      fail("{}: it has {} rows of {}, and the predictor was fitted on {}. {}",
           support.schema.origin, counts[c], summary.classes[c], wanted, remedy);
  }
}

/// The most similar rows so far, with at most one of each group.
struct Nearest {
  struct Entry {
    float similarity = -2;
    std::size_t row = 0;
    std::int32_t group = -1;
  };

  void offer(const Entry& entry) {
    if (entry.similarity <= entries.back().similarity) return;
    Entry& rival =
        *std::ranges::find(entries.begin(), entries.end() - 1, entry.group, &Entry::group);
    if (entry.similarity <= rival.similarity) return;
    rival = entry;
    std::ranges::sort(entries, {}, [](const Entry& x) { return std::pair(-x.similarity, x.row); });
  }

  std::array<Entry, Explainer::examples> entries;
};

}  // namespace

struct Explainer::Index {
  /// Images x labels. `askers` has, for each label, the images whose sets hold it.
  std::vector<Nearest> search(MatrixView<float> images,
                              std::span<const std::vector<std::size_t>> askers) const {
    const std::size_t count = predictor.classes().size();
    std::vector<Nearest> nearest(images.rows * count);
    kernels::Chunk& chunk = chunks.local();
    kernels::normalise(images, origin, chunk, fitted_of(predictor).saved.training.blocks);
    for (std::size_t first = 0; first < units.rows(); first += compared_at_once) {
      const auto block =
          units.view().slice(first, std::min(compared_at_once, units.rows() - first));
      kernels::multiply_units(block, chunk);
      for (std::size_t i = first; i < first + block.rows; ++i) {
        for (const std::int32_t label : labels[i]) {
          for (const std::size_t t : askers[label])
            nearest[t * count + label].offer({chunk.products(i - first, t), i, groups[i]});
        }
      }
    }
    return nearest;
  }

  Predictor predictor;
  Matrix<float> units;
  std::vector<float> origin;
  std::vector<std::vector<std::int32_t>> labels;
  std::vector<std::int32_t> groups;
  std::vector<std::string> ids;
  mutable tbb::enumerable_thread_specific<kernels::Chunk> chunks;
};

Explainer::Explainer(const Predictor& predictor, const Dataset& support) {
  const Summary& summary = predictor.summary();
  const auto& [schema, rows] = support;
  if (summary.content != Content::features)
    fail("{}: ‹explain› compares features, and the predictor was fitted on {}", schema.origin,
         name_of(summary.content));
  check_shape(schema, rows);
  predictor.check(schema);
  check_every_row(schema, rows);
  const Matrix<float> values = seen_values(schema, rows, summary);
  auto labels = classes_of_rows(support, summary);
  check_own_support(fitted_of(predictor), support, values, labels);

  std::vector<std::string> ids;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    ids.push_back(rows.id(i));
    for (std::int32_t& label : labels[i]) label = summary.outcomes.of(label);
  }
  index_ = std::make_shared<Index>(
      Index{predictor, unit_rows<float>(values, fitted_of(predictor).saved.training.blocks),
            std::vector<float>(summary.width), std::move(labels),
            find_groups({.names = rows.groups}, every_index(rows.size())).of_row, std::move(ids),
            tbb::enumerable_thread_specific<kernels::Chunk>(
                [width = summary.width] { return kernels::Chunk(width, compared_at_once, 0); })});
}

Explanations Explainer::explain(const Schema& schema, const Rows& rows,
                                const Prediction& prediction, const SetRule& rule) const {
  const std::size_t labels = index_->predictor.classes().size();
  const Summary& summary = index_->predictor.summary();
  const bool as_given = is_seen_whole(rows, summary) && rows.problems.empty();
  Matrix<float> copy = as_given ? Matrix<float>() : seen_values(schema, rows, summary);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows.readable(i)) std::ranges::fill(copy.row(i), 1);
  }
  const MatrixView<float> values = as_given ? rows.values : copy;
  Explanations all(rows.size());
  tbb::parallel_for(std::size_t{0}, rows.size(), kernels::chunk_rows, [&](std::size_t first) {
    const std::size_t count = std::min(kernels::chunk_rows, rows.size() - first);
    std::vector<LabelSet> sets(count);
    std::vector<std::vector<std::size_t>> askers(labels);
    for (std::size_t t = 0; t < count; ++t) {
      if (rows.readable(first + t)) sets[t] = prediction.set(first + t, rule);
      for (const std::int32_t label : sets[t].labels) askers[label].push_back(t);
    }
    const std::vector<Nearest> nearest = index_->search(values.slice(first, count), askers);
    for (std::size_t t = 0; t < count; ++t) {
      all[first + t].reserve(examples * sets[t].labels.size());
      for (const std::int32_t label : sets[t].labels) {
        for (const auto& [similarity, row, group] : nearest[t * labels + label].entries) {
          if (group >= 0)
            all[first + t].push_back(
                {label, row, index_->ids[row], std::round(1e4 * similarity) / 1e4});
        }
      }
    }
  });
  return all;
}

}  // namespace coverset
