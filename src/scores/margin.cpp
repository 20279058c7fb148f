#include <algorithm>
#include <cmath>

#include "scores/score.h"

namespace coverset {
namespace {

/// log((1 + m) / (1 - m)) for the margin m, which itself rounds to -1 or 1.
void margin(std::span<const double> logits, double /*draw*/, std::span<Nonconformity> out) {
  const auto top = static_cast<std::size_t>(std::ranges::max_element(logits) - logits.begin());
  double below_top = 0;
  for (std::size_t c = 0; c < logits.size(); ++c) {
    out[c].value = c == top ? 0 : std::exp(logits[c] - logits[top]);
    below_top += out[c].value;
  }
  double runner_up = HUGE_VAL;
  for (std::size_t c = 0; c < logits.size(); ++c) {
    if (c == top) continue;
    const double mass = out[c].value;
    out[c] = {std::log(2 + below_top - mass) - std::log(below_top + mass)};
    runner_up = std::min(runner_up, out[c].value);
  }
  out[top] = {-runner_up};
}

}  // namespace

const ScoreRule margin_rule{"margin", margin, false, kernels::Sweep::Family::margin, 0};

}  // namespace coverset
