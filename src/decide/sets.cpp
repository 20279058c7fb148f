#include "coverset/prediction.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/fail.h"

namespace coverset {
namespace {

void list_findings(std::span<const double> p_values, const SetRule& rule, LabelSet& set) {
  const std::size_t count = p_values.size() / 2;
  set.labels.clear();
  set.ruled_all_out = set.forced = false;
  for (std::size_t k = 0; k < count; ++k) {
    if (kept(p_values[k], rule.alpha[k])) {
      set.labels.push_back(static_cast<std::int32_t>(k));
    } else if (!kept(p_values[count + k], rule.alpha[count + k])) {
      set.ruled_all_out = true;
    }
  }
}

}  // namespace

std::vector<std::int32_t> Prediction::set(std::size_t row, double alpha) const {
  return set(row, SetRule{.alpha = std::vector<double>(by_class().cols(), alpha)}).labels;
}

LabelSet Prediction::set(std::size_t row, const SetRule& rule) const {
  LabelSet set;
  list_set(row, rule, set);
  if (graded || best[row] == unreadable) return set;
  std::ranges::sort(set.labels, {}, [&](std::int32_t c) {
    return std::tuple(-p_values(row, c), -probabilities(row, c), c);
  });
  return set;
}

void Prediction::list_set(std::size_t row, const SetRule& rule, LabelSet& set) const {
  if (row >= size() || rule.alpha.size() != by_class().cols()) {
    fail<OptionError>("asked for row {} with {} alphas, of {} rows and {} classes", row,
                      rule.alpha.size(), size(), by_class().cols());
  }
  if (least_alpha > 0 && std::ranges::min(rule.alpha) < least_alpha) {
    fail<OptionError>("asked for a set at alpha {}, and labels were skipped for alpha {}",
                      std::ranges::min(rule.alpha), least_alpha);
  }
  if (findings) return list_findings(class_p_values.row(row), rule, set);
  set.labels.resize(rule.alpha.size());
  std::size_t count = 0;
  for (std::int32_t c = 0; const double p : by_class().row(row)) {
    set.labels[count] = c;  // Without a branch, which would often be mispredicted.
    count += kept(p, rule.alpha[c++]) ? 1 : 0;
  }
  set.labels.resize(count);
  if (!outcome_of.empty()) {
    for (std::int32_t& label : set.labels) label = outcome_of[label];
    std::ranges::sort(set.labels);
    set.labels.erase(std::ranges::unique(set.labels).begin(), set.labels.end());
  }
  set.ruled_all_out = count == 0;
  set.forced = set.ruled_all_out && rule.never_empty;
  const std::int32_t own = best[row];
  if (own != unreadable && (!rule.plain || set.forced) &&
      std::ranges::find(set.labels, own) == set.labels.end())
    set.labels.push_back(own);
  if (!graded || set.labels.empty()) return;
  const auto [low, high] = std::ranges::minmax(set.labels);
  set.labels.resize(high - low + 1);
  std::iota(set.labels.begin(), set.labels.end(), low);
}

LabelSet Prediction::present(std::size_t row, const SetRule& rule) const {
  LabelSet set;
  const std::size_t count = findings ? p_values.cols() : 0;
  for (std::size_t k = 0; k < count; ++k) {
    if (!kept(class_p_values(row, count + k), rule.alpha.at(count + k)))
      set.labels.push_back(static_cast<std::int32_t>(k));
  }
  return set;
}

std::vector<std::string_view> Prediction::flags(std::size_t row, const LabelSet& set) const {
  if (best[row] == unreadable) return {!bare.empty() && bare[row] ? "no-tissue" : "unreadable"};
  std::vector<std::string_view> flags;
  if (is_incomplete(row)) flags.emplace_back("incomplete");
  if (is_new_source(row)) flags.emplace_back("new-source");
  if (is_returning(row)) flags.emplace_back("returning");
  if (is_small_bag(row)) flags.emplace_back("small-bag");
  if (set.ruled_all_out) flags.emplace_back(set.forced ? "never-empty" : "empty");
  if (is_unfamiliar(row)) flags.emplace_back("unfamiliar");
  return flags;
}

std::int32_t Prediction::decision(std::size_t row, const LabelSet& set) const {
  if (is_in_doubt(row) || set.ruled_all_out) return review;
  if (findings) return set.labels.empty() ? no_finding : review;
  if (threshold) return probabilities(row, best[row]) > *threshold ? best[row] : review;
  return set.labels.size() == 1 ? set.labels[0] : review;
}

}  // namespace coverset
