#include <algorithm>
#include <cmath>
#include <vector>

#include "scores/score.h"

namespace coverset {
namespace {

constexpr float raps_penalty = 0.001F;

/// The score less 1, summed from the least likely label up, so that it does not round to 1.
/// Equally likely labels share the best of their ranks, so the order of classes has no effect.
void penalised_aps(std::span<const double> logits, double draw, double penalty,
                   std::span<Nonconformity> out) {
  const double top = std::ranges::max(logits);
  std::vector<std::pair<double, std::size_t>> masses(logits.size());
  double total = 0;
  for (std::size_t c = 0; c < logits.size(); ++c) {
    masses[c] = {std::exp(logits[c] - top), c};
    total += masses[c].first;
  }
  std::ranges::sort(masses);
  double below = 0;
  for (auto begin = masses.begin(); begin != masses.end();) {
    const double mass = begin->first;
    const auto end = std::find_if(begin + 1, masses.end(), [&](auto m) { return m.first != mass; });
    const auto equals = static_cast<double>(end - begin);
    const double tail = (below + (equals - 1 + draw) * mass) / total;
    const auto outranked_by = static_cast<double>(masses.end() - end);
    for (; begin != end; ++begin) out[begin->second] = {penalty * outranked_by - tail, tail};
    below += equals * mass;
  }
}

void aps(std::span<const double> logits, double draw, std::span<Nonconformity> out) {
  penalised_aps(logits, draw, 0, out);
}

void raps(std::span<const double> logits, double draw, std::span<Nonconformity> out) {
  penalised_aps(logits, draw, raps_penalty, out);
}

}  // namespace

const ScoreRule aps_rule{"APS", aps, true, kernels::Sweep::Family::aps, 0};
const ScoreRule raps_rule{"RAPS", raps, true, kernels::Sweep::Family::aps, raps_penalty};

}  // namespace coverset
