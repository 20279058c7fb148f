#include <algorithm>
#include <cmath>

#include "scores/score.h"

namespace coverset {
namespace {

/// log((1 - p) / p), since 1 - p itself rounds to 0 or 1 at a logit scale of 100.
void lac(std::span<const double> logits, double /*draw*/, std::span<Nonconformity> out) {
  const auto top = static_cast<std::size_t>(std::ranges::max_element(logits) - logits.begin());
  double second = -HUGE_VAL;
  for (std::size_t c = 0; c < logits.size(); ++c) {
    if (c != top) second = std::max(second, logits[c]);
  }
  if (std::isinf(second)) {
    std::ranges::fill(out, Nonconformity{HUGE_VAL});
    out[top] = {-HUGE_VAL};
    return;
  }
  double below_top = 0;  // Relative to the runner-up.
  for (std::size_t c = 0; c < logits.size(); ++c) {
    out[c].value = c == top ? 0 : std::exp(logits[c] - second);
    below_top += out[c].value;
  }
  const double runner_up = std::exp(second - logits[top]);
  for (std::size_t c = 0; c < logits.size(); ++c) {
    out[c] = {std::log1p(runner_up * (below_top - out[c].value)) + logits[top] - logits[c]};
  }
  out[top] = {std::log(below_top) + second - logits[top]};
}

}  // namespace

const ScoreRule lac_rule{"LAC", lac, false, kernels::Sweep::Family::lac, 0};

}  // namespace coverset
