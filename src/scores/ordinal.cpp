// Ordinal APS, for classes in the order of their grades. A run starts at the likeliest grade and
// grows by its likelier neighbour. A grade's score is the mass that the run has before it.
#include <algorithm>
#include <cmath>
#include <vector>

#include "base/vectors.h"
#include "scores/score.h"

namespace coverset {
namespace {

/// The score less 1, summed from the last grade to join, so that it does not round to 1. The
/// likeliest grade scores lower the likelier it is, so that those do not all tie.
void ordinal(std::span<const double> logits, double /*draw*/, std::span<Nonconformity> out) {
  const auto top = static_cast<std::size_t>(index_of_largest(logits));
  std::vector<double> masses(logits.size());
  std::ranges::transform(logits, masses.begin(),
                         [&](double logit) { return std::exp(logit - logits[top]); });
  // A grade joins in the order of the least mass on the way to it.
  std::vector<double> levels = masses;
  for (std::size_t c = top + 1; c < levels.size(); ++c)
    levels[c] = std::min(levels[c], levels[c - 1]);
  for (std::size_t c = top; c-- > 0;) levels[c] = std::min(levels[c], levels[c + 1]);

  std::vector<double> outwards = masses;
  for (std::size_t c = 1; c < top; ++c) outwards[c] += outwards[c - 1];
  for (std::size_t c = levels.size() - 1; c-- > top + 1;) outwards[c] += outwards[c + 1];
  const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
  const auto left = std::span(levels).first(top);
  const auto right = std::span(levels).subspan(top + 1);
  for (std::size_t y = 0; y < levels.size(); ++y) {
    double tail = outwards[y];
    if (y == top) {
      tail += total;
    } else if (y < top) {
      const auto later = std::ranges::lower_bound(right, levels[y], std::greater{});
      if (later != right.end()) tail += outwards[top + 1 + (later - right.begin())];
    } else if (const auto later = std::ranges::upper_bound(left, levels[y]);
               later != left.begin()) {
      tail += outwards[later - left.begin() - 1];
    }
    out[y] = {-tail / total, tail / total};
  }
}

}  // namespace

const ScoreRule ordinal_rule{"ordinal APS", ordinal, false, kernels::Sweep::Family::ordinal, 0};

}  // namespace coverset
