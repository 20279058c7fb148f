#include "coverset/prediction.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "data/fail.h"

namespace coverset {

std::vector<std::int32_t> Prediction::set(std::size_t row, double alpha) const {
  return set(row, SetRule{.alpha = std::vector<double>(p_values.cols(), alpha)}).labels;
}

LabelSet Prediction::set(std::size_t row, const SetRule& rule) const {
  if (row >= size() || rule.alpha.size() != p_values.cols()) {
    fail<OptionError>("asked for row {} with {} alphas, of {} rows and {} classes", row,
                      rule.alpha.size(), size(), p_values.cols());
  }
  if (least_alpha > 0 && std::ranges::min(rule.alpha) < least_alpha) {
    fail<OptionError>("asked for a set at alpha {}, and labels were skipped for alpha {}",
                      std::ranges::min(rule.alpha), least_alpha);
  }
  LabelSet set;
  set.labels.reserve(p_values.cols());
  for (std::int32_t c = 0; const double p : p_values.row(row)) {
    if (kept(p, rule.alpha[c])) set.labels.push_back(c);
    ++c;
  }
  if (graded && !set.labels.empty()) {
    set.labels.resize(set.labels.back() - set.labels.front() + 1);
    std::iota(set.labels.begin(), set.labels.end(), set.labels.front());
  }
  if (best[row] == unreadable) return set;
  std::ranges::sort(set.labels, {}, [&](std::int32_t c) {
    return std::tuple(-p_values(row, c), -probabilities(row, c), c);
  });
  set.forced = set.labels.empty() && rule.never_empty;
  if (set.forced) set.labels.push_back(best[row]);
  return set;
}

std::vector<std::string_view> Prediction::flags(std::size_t row, const LabelSet& set) const {
  if (best[row] == unreadable) return {"unreadable"};
  std::vector<std::string_view> flags;
  if (!new_source.empty() && new_source[row]) flags.emplace_back("new-source");
  if (set.forced) flags.emplace_back("never-empty");
  if (set.labels.empty()) flags.emplace_back("empty");
  if (is_unfamiliar(row)) flags.emplace_back("unfamiliar");
  return flags;
}

}  // namespace coverset
