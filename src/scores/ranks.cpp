// The scores that look at a label's rank, and not at its probability.
#include <algorithm>
#include <cmath>
#include <vector>

#include "scores/score.h"

namespace coverset {
namespace {

/// r - 1 for each label. Equally likely labels share the best of their ranks.
std::vector<double> likelier_labels(std::span<const double> logits) {
  std::vector<double> sorted(logits.begin(), logits.end());
  std::ranges::sort(sorted);
  std::vector<double> counts;
  counts.reserve(logits.size());
  for (const double logit : logits) {
    counts.push_back(static_cast<double>(sorted.end() - std::ranges::upper_bound(sorted, logit)));
  }
  return counts;
}

void saps(std::span<const double> logits, double draw, std::span<Nonconformity> out) {
  const double top = std::ranges::max(logits);
  double total = 0;
  for (const double logit : logits) total += std::exp(logit - top);
  const double largest = 1 / total;
  for (std::size_t c = 0; const double likelier : likelier_labels(logits)) {
    const double later = largest + kernels::saps_weight * (likelier - draw);
    out[c++] = {likelier == 0 ? (1 - draw) * largest : later, largest};
  }
}

void top_k(std::span<const double> logits, double draw, std::span<Nonconformity> out) {
  for (std::size_t c = 0; const double likelier : likelier_labels(logits)) {
    out[c++] = {1 + likelier - draw, kernels::top_k_sensitivity * (1 + likelier)};
  }
}

}  // namespace

const ScoreRule saps_rule{"SAPS", saps, true, kernels::Sweep::Family::saps, 0};
const ScoreRule top_k_rule{"top-k", top_k, true, kernels::Sweep::Family::top_k, 0};

}  // namespace coverset
