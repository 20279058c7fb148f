#include "conformal/reference.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "data/draws.h"
#include "data/vectors.h"

namespace coverset {

Pools::Pools(Guarantee guarantee, std::size_t classes, std::size_t sources)
    : classes_(is_by_class(guarantee) ? classes : 1),
      sources_(is_by_source(guarantee) ? std::max<std::size_t>(sources, 1) : 1) {}

Reference::Reference(const RankedRows& rows, std::size_t classes, Guarantee guarantee, Count count)
    : pools(guarantee, classes, rows.source_count),
      weights(rows.labels.size()),
      sizes(pools.count()) {
  for (std::size_t i = 0; i < weights.size(); ++i)
    pool_of_row.push_back(pools.of(rows.labels[i], rows.source(i)));
  if (count == Count::images) {
    for (const std::size_t pool : pool_of_row) ++sizes[pool];
    return;
  }
  // A group's rows in one pool weigh 1 together (Lee, Barber and Willett, 2023).
  const auto cell = [&](std::size_t i) {
    return static_cast<std::size_t>(rows.groups[i]) * pools.count() + pool_of_row[i];
  };
  std::unordered_map<std::size_t, std::int64_t> cell_rows;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    std::int64_t& so_far = cell_rows[cell(i)];
    if (so_far == 0) ++sizes[pool_of_row[i]];
    so_far += rows.shares[i];
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::int64_t common = std::gcd(rows.shares[i], cell_rows[cell(i)]);
    weights[i] = {rows.shares[i] / common, cell_rows[cell(i)] / common};
  }
}

double Rank::p_value(std::span<const float> row, const PredictOptions& options) const {
  if (!options.smooth) return p_value();
  return smoothed_p_value(random_uniform(row, options.seed, Purpose::smoothing));
}

double rows_needed(double alpha) { return std::ceil(1 / (alpha + 1e-9) - 1); }

SortedScores::SortedScores(std::span<const double> scores, const Reference& reference)
    : pools_(reference.pools), sorted_(pools_.count()) {
  auto order = every_index(scores.size());
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return scores[i]; });
  for (std::size_t p = 0; p < sorted_.size(); ++p) {
    sorted_[p].weight_before = {0};
    sorted_[p].total = static_cast<double>(reference.sizes[p]);
  }
  for (const std::size_t i : order) {
    Sorted& pool = sorted_[reference.pool_of_row[i]];
    pool.scores.push_back(scores[i]);
    pool.weight_before.push_back(
        std::min(pool.weight_before.back() + reference.weights[i].value(), pool.total));
  }
}

Rank SortedScores::rank(std::size_t label, std::int32_t source, double score, double slack) const {
  const Sorted& pool = sorted_[pools_.of(label, source)];
  const auto begin = pool.scores.begin();
  const auto ties_end = std::ranges::upper_bound(pool.scores, score - slack, std::greater{});
  const bool has_ties = ties_end != begin && ties_end[-1] <= score + slack;
  const auto ties_begin =
      has_ties ? std::lower_bound(begin, ties_end, score + slack, std::greater{}) : ties_end;
  return {.at_least = pool.weight_before[ties_end - begin],
          .above = pool.weight_before[ties_begin - begin],
          .total = pool.total};
}

}  // namespace coverset
