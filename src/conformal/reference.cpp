#include "conformal/reference.h"

#include <algorithm>
#include <unordered_map>

#include "data/draws.h"
#include "data/vectors.h"

namespace coverset {

Reference::Reference(const RankedRows& rows, std::size_t classes, Guarantee guarantee, Count count)
    : pooled(guarantee == Guarantee::marginal), weights(rows.labels.size()), sizes(classes) {
  const auto pool = [&](std::size_t i) {
    return pooled ? 0 : static_cast<std::size_t>(rows.labels[i]);
  };
  if (count == Count::images) {
    for (std::size_t i = 0; i < weights.size(); ++i) ++sizes[pool(i)];
  } else {
    // A group's rows in one pool weigh 1 together (Lee, Barber and Willett, 2023).
    const auto cell = [&](std::size_t i) {
      return static_cast<std::size_t>(rows.groups[i]) * classes + pool(i);
    };
    std::unordered_map<std::size_t, std::int64_t> cell_rows;
    for (std::size_t i = 0; i < weights.size(); ++i) {
      std::int64_t& so_far = cell_rows[cell(i)];
      if (so_far == 0) ++sizes[pool(i)];
      so_far += rows.shares[i];
    }
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const std::int64_t common = std::gcd(rows.shares[i], cell_rows[cell(i)]);
      weights[i] = {rows.shares[i] / common, cell_rows[cell(i)] / common};
    }
  }
  if (pooled) sizes.assign(classes, std::size_t{sizes[0]});
}

double Rank::p_value(std::span<const float> row, const PredictOptions& options) const {
  if (!options.smooth) return p_value();
  return smoothed_p_value(random_uniform(row, options.seed, Purpose::smoothing));
}

double rows_needed(double alpha) { return std::ceil(1 / (alpha + 1e-9) - 1); }

SortedScores::SortedScores(std::span<const double> scores, std::span<const std::int32_t> labels,
                           const Reference& reference)
    : pools_(reference.pooled ? 1 : reference.sizes.size()) {
  auto order = every_index(scores.size());
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) { return scores[i]; });
  for (std::size_t p = 0; p < pools_.size(); ++p) {
    pools_[p].weight_before = {0};
    pools_[p].total = static_cast<double>(reference.sizes[p]);
  }
  for (const std::size_t i : order) {
    Pool& pool = pools_[reference.pooled ? 0 : labels[i]];
    pool.scores.push_back(scores[i]);
    pool.weight_before.push_back(
        std::min(pool.weight_before.back() + reference.weights[i].value(), pool.total));
  }
}

Rank SortedScores::rank(std::size_t label, double score, double slack) const {
  const Pool& pool = pools_[pools_.size() == 1 ? 0 : label];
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
