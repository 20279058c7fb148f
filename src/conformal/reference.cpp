#include "conformal/reference.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <unordered_map>

#include "base/draws.h"
#include "base/vectors.h"
#include "data/findings.h"

namespace coverset {

Bins::Bins(Guarantee guarantee, std::size_t classes, std::size_t sources)
    : classes_(is_by_class(guarantee) ? classes : 1),
      sources_(is_by_source(guarantee) ? std::max<std::size_t>(sources, 1) : 1) {}

RankedRows RankedRows::only(std::span<const std::size_t> rows) const {
  return {pick(labels, rows), pick(groups, rows), pick(sources, rows), source_count,
          pick(marks, rows)};
}

std::vector<std::int32_t> labels_of_finding(const Matrix<float>& marks, std::size_t k) {
  std::vector<std::int32_t> labels(marks.rows());
  for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = marks(i, k) == mark::present ? 0 : 1;
  return labels;
}

RankedRows RankedRows::for_finding(std::size_t k) const {
  return {labels_of_finding(marks, k), groups, sources, source_count};
}

RankedRows RankedRows::by_class(bool joint) const {
  if (marks.cols() == 0) return *this;
  RankedRows all{{}, {}, {}, source_count};
  for (std::size_t i = 0; i < labels.size(); ++i) {
    for_ranked_classes_in(marks.row(i), joint, [&](std::size_t c) {
      all.labels.push_back(static_cast<std::int32_t>(c));
      all.groups.push_back(groups[i]);
      if (!sources.empty()) all.sources.push_back(sources[i]);
    });
  }
  return all;
}

Reference::Reference(const RankedRows& rows, std::size_t classes, Guarantee guarantee, Count count)
    : bins(guarantee, classes, rows.source_count),
      sharing(rows.labels.size(), 1),
      sizes(bins.count()) {
  for (std::size_t i = 0; i < sharing.size(); ++i)
    bin_of_row.push_back(bins.of(rows.labels[i], rows.source(i)));
  if (count == Count::images) {
    for (const std::size_t bin : bin_of_row) ++sizes[bin];
    return;
  }
  // A group's rows in one bin weigh 1 together (Lee, Barber and Willett, 2023).
  const auto cell = [&](std::size_t i) {
    return static_cast<std::size_t>(rows.groups[i]) * bins.count() + bin_of_row[i];
  };
  std::unordered_map<std::size_t, std::int32_t> cell_rows;
  for (std::size_t i = 0; i < sharing.size(); ++i) {
    if (cell_rows[cell(i)]++ == 0) ++sizes[bin_of_row[i]];
  }
  for (std::size_t i = 0; i < sharing.size(); ++i) sharing[i] = cell_rows[cell(i)];
}

double Rank::p_value(std::span<const float> row, const PredictOptions& options) const {
  if (!options.smooth) return p_value();
  return smoothed_p_value(random_uniform(row, options.seed, Purpose::smoothing));
}

PooledScores PooledScores::of(std::span<const double> scores, const Reference& reference) {
  auto order = every_index(scores.size());
  std::ranges::sort(order, {}, [&](std::size_t i) {
    return std::tuple(-scores[i], reference.bin_of_row[i], reference.sharing[i]);
  });
  PooledScores pooled;
  for (const std::size_t i : order) {
    pooled.scores.push_back(scores[i]);
    pooled.bins.push_back(static_cast<std::int32_t>(reference.bin_of_row[i]));
    pooled.sharing.push_back(reference.sharing[i]);
  }
  return pooled;
}

SortedScores::SortedScores(const PooledScores& pooled, Bins bins)
    : bins_(bins), sorted_(bins_.count(), {.scores = {}, .weight_before = {0}}) {
  for (std::size_t i = 0; i < pooled.scores.size(); ++i) {
    Sorted& bin = sorted_[pooled.bins[i]];
    bin.scores.push_back(pooled.scores[i]);
    bin.weight_before.push_back(bin.weight_before.back() + 1.0 / pooled.sharing[i]);
  }
  for (Sorted& bin : sorted_) {
    bin.total = std::round(bin.weight_before.back());
    for (double& weight : bin.weight_before) weight = std::min(weight, bin.total);
  }
}

Rank SortedScores::rank(std::size_t label, std::int32_t source, double score, double slack) const {
  const Sorted& bin = sorted_[bins_.of(label, source)];
  const auto begin = bin.scores.begin();
  const auto ties_end = std::ranges::upper_bound(bin.scores, score - slack, std::greater{});
  const bool has_ties = ties_end != begin && ties_end[-1] <= score + slack;
  const auto ties_begin =
      has_ties ? std::lower_bound(begin, ties_end, score + slack, std::greater{}) : ties_end;
  return {.at_least = bin.weight_before[ties_end - begin],
          .above = bin.weight_before[ties_begin - begin],
          .total = bin.total};
}

}  // namespace coverset
