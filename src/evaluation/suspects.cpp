#include "evaluation/suspects.h"

#include <algorithm>
#include <cmath>

#include "base/vectors.h"

namespace coverset {

// Another label must be five times as likely as the given one. Some solvers say that of every
// mistake, so the row must also look more like that class than a quarter of the class's own rows
// do.
std::vector<Suspect> find_suspects(const HeldOut& held, std::span<const std::int32_t> labels,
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
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::int32_t other = index_of_largest(held.logits.row(i));
    if (held.logits(i, other) - held.logits(i, labels[i]) < least_margin) continue;
    const std::vector<double>& typical = own[other];
    if (!typical.empty() && log_probability(i, other) < typical[typical.size() / 4]) continue;
    suspects.push_back({rows[i], labels[i], other, std::exp(log_probability(i, labels[i])),
                        std::exp(log_probability(i, other))});
  }
  std::ranges::stable_sort(suspects, {},
                           [](const Suspect& x) { return x.probability / x.likelier_probability; });
  return suspects;
}

}  // namespace coverset
