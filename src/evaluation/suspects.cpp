#include "evaluation/suspects.h"

#include <algorithm>
#include <cmath>

#include "base/vectors.h"
#include "coverset/prediction.h"

namespace coverset {
namespace {

struct Judged {
  double certainty;
  bool is_suspect;
};

/// Wrong labels fall on clear rows too, which hard images do not. And where the classes overlap,
/// most mistakes are close calls, and wrong labels cannot be told from them.
bool point_to_wrong_labels(std::vector<Judged> judged, std::size_t suspects, std::size_t mistakes) {
  std::ranges::sort(judged, std::greater{}, &Judged::certainty);
  judged.resize(judged.size() / 2);
  const std::size_t among_clear = std::ranges::count_if(judged, &Judged::is_suspect);
  return among_clear >= 4 && 100 * among_clear >= judged.size() && 5 * suspects >= 3 * mistakes;
}

}  // namespace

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
  std::vector<Judged> judged;
  std::size_t mistakes = 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto logits = held.logits.row(i);
    const std::int32_t other = index_of_largest(logits);
    const double top = log_probability(i, other);
    const std::vector<double>& typical = own[other];
    if (!typical.empty() && top < typical[typical.size() / 4]) continue;
    mistakes += other != labels[i] ? 1 : 0;
    judged.push_back({top, logits[other] - logits[labels[i]] >= least_margin});
    if (!judged.back().is_suspect) continue;
    suspects.push_back({rows[i], labels[i], other, std::exp(log_probability(i, labels[i])),
                        std::exp(log_probability(i, other))});
  }
  std::ranges::stable_sort(suspects, {},
                           [](const Suspect& x) { return x.probability / x.likelier_probability; });
  const bool are_many = point_to_wrong_labels(std::move(judged), suspects.size(), mistakes);
  return {std::move(suspects), are_many};
}

}  // namespace coverset
