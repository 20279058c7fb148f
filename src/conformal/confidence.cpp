#include "conformal/confidence.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "base/beta.h"
#include "coverset/prediction.h"

namespace coverset {
namespace {

/// Up to 11 significant bits. That raises a p-value by at most 0.1%, and a large bin then needs
/// only a few thousand quantiles.
std::size_t coarse_rank(std::size_t rank, std::size_t n) {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(rank) >> 10, 1);
  return std::min((rank + step - 1) / step * step, n + 1);
}

}  // namespace

double p_value_of_rank(std::size_t rank, std::size_t n, std::optional<double> confidence) {
  const auto places = static_cast<double>(n + 1);
  const auto k = static_cast<double>(confidence ? coarse_rank(rank, n) : rank);
  if (!confidence || k >= places) return k / places;
  // If ranks up to k are ruled out, the miss rate of one support is Beta(k, n + 1 - k).
  return std::max(k / places, beta_quantile(*confidence, k, places - k));
}

std::size_t ruled_out_ranks(std::size_t n, double alpha, std::optional<double> confidence) {
  std::size_t low = 0;
  for (std::size_t high = n; low < high;) {
    const std::size_t middle = (low + high + 1) / 2;
    if (kept(p_value_of_rank(middle, n, confidence), alpha)) {
      high = middle - 1;
    } else {
      low = middle;
    }
  }
  return low;
}

double rows_needed(double alpha, std::optional<double> confidence) {
  const double rate = alpha + 1e-9;
  return std::ceil(std::max(1 / rate - 1, std::log1p(-confidence.value_or(0)) / std::log1p(-rate)));
}

double RuledOutShares::of(std::size_t n, double alpha) {
  if (!confidence_) return alpha;
  const auto [found, is_new] = known_.try_emplace({n, alpha}, 0);
  if (is_new) found->second = p_value_of_rank(ruled_out_ranks(n, alpha, confidence_), n, {});
  return found->second;
}

ConfidentPValues::ConfidentPValues(double confidence, const PooledScores& scores, std::size_t bins)
    : confidence_(confidence), starts_(bins + 1, 1), known_(scores.bins.size() + bins) {
  starts_[0] = 0;
  for (const std::int32_t bin : scores.bins) ++starts_[bin + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

double ConfidentPValues::of(std::size_t bin, const Rank& rank) const {
  const std::size_t n = starts_[bin + 1] - starts_[bin] - 1;
  const std::size_t k = coarse_rank(static_cast<std::size_t>(rank.at_least) + 1, n);
  std::atomic<double>& known = known_[starts_[bin] + k - 1];
  double p = known.load(std::memory_order_relaxed);
  if (p == 0) known.store(p = p_value_of_rank(k, n, confidence_), std::memory_order_relaxed);
  return p;
}

}  // namespace coverset
