#include "evaluation/suspects.h"

#include <algorithm>
#include <cmath>

#include "base/beta.h"
#include "base/vectors.h"
#include "coverset/prediction.h"

namespace coverset {

// Another label must be five times as likely as the given one. Some solvers say that of every
// mistake, so the row must also look more like that class than a quarter of the class's own rows
// do.
Suspects find_suspects(const HeldOut& held, std::span<const std::int32_t> labels,
                       std::span<const std::size_t> rows) {
  const double least_margin = std::log(5.0);
  const auto log_probability = [&](std::size_t i, std::int32_t c) {
    return held.logits(i, c) - log_sum_exp(held.logits.row(i));
  };
  std::vector<std::vector<double>> own(held.logits.cols());
  for (std::size_t i = 0; i < labels.size(); ++i)
    own[labels[i]].push_back(log_probability(i, labels[i]));
  for (auto& of_class : own) std::ranges::sort(of_class);

  std::vector<Suspect> suspects;
  double expected = 0;  // If each label were drawn from its row's own probabilities.
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto logits = held.logits.row(i);
    const std::int32_t other = index_of_largest(logits);
    const double top = log_probability(i, other);
    const std::vector<double>& typical = own[other];
    if (!typical.empty() && top < typical[typical.size() / 4]) continue;
    for (const double logit : logits) {
      if (logits[other] - logit >= least_margin) expected += std::exp(top + logit - logits[other]);
    }
    if (logits[other] - logits[labels[i]] < least_margin) continue;
    suspects.push_back({rows[i], labels[i], other, std::exp(log_probability(i, labels[i])),
                        std::exp(log_probability(i, other))});
  }
  std::ranges::stable_sort(suspects, {},
                           [](const Suspect& x) { return x.probability / x.likelier_probability; });
  const auto found = static_cast<double>(suspects.size());
  const auto count = static_cast<double>(labels.size());
  // With very many rows, the least overconfidence would be more than chance.
  const bool are_many =
      100 * found >= count && binomial_cdf(found - 1, count, expected / count) > 1 - alarm_level;
  return {std::move(suspects), are_many};
}

}  // namespace coverset
