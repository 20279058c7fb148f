#include "monitor/shortfall.h"

#include <fmt/format.h>

#include "base/beta.h"
#include "base/text.h"
#include "base/vectors.h"
#include "conformal/fitted.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

/// The test rows of one of the guarantee's bins.
struct GuaranteedRows {
  std::string label;
  std::string source;
  Coverage measured;
  double alpha;
  std::size_t ranked;
};

std::vector<GuaranteedRows> guaranteed_rows(const RankedCoverage& result, const Summary& summary,
                                            std::span<const double> alphas) {
  const Guarantee guarantee = summary.options.guarantee;
  std::vector<GuaranteedRows> all;
  if (guarantee == Guarantee::marginal)
    all.push_back({"", "", result.overall, alphas[0], summary.by_class[0].ranked});
  for (std::size_t c = 0; guarantee == Guarantee::per_class && c < alphas.size(); ++c)
    all.push_back(
        {ranked_name(summary, c), "", result.by_class[c], alphas[c], summary.by_class[c].ranked});
  const NameIndex sources(source_names(summary));
  for (const auto& [name, overall, by_class] : result.by_source) {
    const auto source = is_by_source(guarantee) ? sources.find(name) : std::nullopt;
    if (!source) continue;
    const std::vector<std::size_t>& ranked = summary.sources[*source].ranked;
    if (!is_by_class(guarantee)) {
      all.push_back({"", name, overall, alphas[0], ranked[0]});
      continue;
    }
    for (const auto& [c, part] : by_class)
      all.push_back({ranked_name(summary, c), name, part, alphas[c], ranked[c]});
  }
  std::erase_if(all, [](const GuaranteedRows& one) { return one.measured.rows == 0; });
  return all;
}

Shortfall shortfall_of(std::span<const GuaranteedRows> bins, double coverage, double promised) {
  if (bins.size() > 1) return {"", "", coverage, promised};
  return {bins[0].label, bins[0].source, coverage, promised};
}

/// One support's miss rate varies about alpha, as a mean of n + 2 trials would, and the test
/// groups' rate varies about that. The sum of the two is taken as a binomial of the same variance.
void test(std::span<const GuaranteedRows> bins, double overlap, double level,
          std::vector<Shortfall>& found) {
  double groups = 0;
  for (const GuaranteedRows& bin : bins) groups += static_cast<double>(bin.measured.groups);
  double alpha = 0;
  double missed = 0;
  double spread = 0;
  for (const GuaranteedRows& bin : bins) {
    const double share = static_cast<double>(bin.measured.groups) / groups;
    alpha += share * bin.alpha;
    missed += share * (1 - bin.measured.by_group);
    spread += share / groups + share * share / static_cast<double>(bin.ranked + 2);
  }
  spread *= overlap;
  const double misses = missed / spread;
  if (missed > alpha && beta_cdf(alpha, misses, 1 / spread - misses + 1) < level)
    found.push_back(shortfall_of(bins, 1 - missed, 1 - alpha));
}

/// One support set's miss rate is Beta with n + 1 trials and a mean of alpha. The likelihood ratio
/// of higher means to that one is a martingale, and depends on the counts alone.
void test_at_every_look(std::span<const GuaranteedRows> bins, double overlap, double level,
                        std::vector<Shortfall>& found) {
  constexpr auto odds = worse_odds;
  std::array<double, odds.size()> log_ratios{};
  double groups = 0;
  double covered = 0;
  double promised = 0;
  for (const GuaranteedRows& bin : bins) {
    const auto count = static_cast<double>(bin.measured.groups);
    const double hits = count * bin.measured.by_group;
    const auto log_chance = [&, trials = static_cast<double>(bin.ranked + 1)](double mean) {
      return log_beta(mean * trials + count - hits, (1 - mean) * trials + hits) -
             log_beta(mean * trials, (1 - mean) * trials);
    };
    for (std::size_t k = 0; k < odds.size(); ++k) {
      log_ratios[k] += (log_chance(odds[k] * bin.alpha / (1 + (odds[k] - 1) * bin.alpha)) -
                        log_chance(bin.alpha)) /
                       overlap;
    }
    groups += count;
    covered += hits;
    promised += count * (1 - bin.alpha);
  }
  if (covered < promised && log_sum_exp(log_ratios) >= std::log(odds.size() / level))
    found.push_back(shortfall_of(bins, covered / groups, promised / groups));
}

/// In how many of the bins a group is, on average. Their misses may then come together.
double overlap_of(std::span<const GuaranteedRows> bins, const RankedCoverage& result,
                  const Summary& summary) {
  double tested = 0;
  double ranked = 0;
  for (const GuaranteedRows& bin : bins) {
    tested += static_cast<double>(bin.measured.groups);
    ranked += static_cast<double>(bin.ranked);
  }
  return std::max({1.0, tested / static_cast<double>(result.overall.groups),
                   ranked / static_cast<double>(summary.groups)});
}

template <class Test>
std::vector<Shortfall> together_and_apart(const RankedCoverage& result, const Summary& summary,
                                          std::span<const GuaranteedRows> bins, std::size_t sharers,
                                          double level, const Test& one_test) {
  // Every patient is in a bin of each finding, so those say no more together than apart.
  const bool also_together = summary.findings.empty() && sharers > 1;
  if (also_together) level /= 2;
  std::vector<Shortfall> found;
  if (also_together && bins.size() > 1)
    one_test(bins, overlap_of(bins, result, summary), level, found);
  for (const GuaranteedRows& bin : bins)
    one_test({&bin, 1}, 1, level / static_cast<double>(sharers), found);
  return found;
}

}  // namespace

std::vector<Shortfall> find_shortfalls(const RankedCoverage& result, const Summary& summary,
                                       std::span<const double> alphas) {
  const std::vector<GuaranteedRows> bins = guaranteed_rows(result, summary, alphas);
  return together_and_apart(result, summary, bins, bins.size(), alarm_level, test);
}

std::vector<Shortfall> find_lasting_shortfalls(const RankedCoverage& result, const Summary& summary,
                                               std::span<const double> alphas, double level) {
  // Bins that have no labels yet keep their share of the level.
  return together_and_apart(result, summary, guaranteed_rows(result, summary, alphas),
                            bins_of(summary).count(), level, test_at_every_look);
}

std::vector<std::string> classes_below_target(const Evaluation& result, const Summary& summary,
                                              std::span<const double> alphas) {
  std::vector<std::string> names;
  if (!result.shortfalls.empty() || !is_by_class(summary.options.guarantee)) return names;
  for (std::size_t c = 0; c < result.by_class.size(); ++c) {
    if (summary.outcomes.is_as_one(c) && !result.as_one.contains(c)) continue;
    const Coverage& own = summary.outcomes.is_as_one(c) ? result.as_one.at(c) : result.by_class[c];
    if (own.by_group_interval.high < 1 - alphas[c]) names.push_back(ranked_name(summary, c));
  }
  return names;
}

std::string Shortfall::what() const {
  if (label.empty()) return source.empty() ? "all rows" : "the source " + source;
  return source.empty() ? "the class " + label : fmt::format("the class {} at {}", label, source);
}

std::string describe(std::span<const Shortfall> shortfalls) {
  std::vector<std::string> cases;
  for (const Shortfall& one : shortfalls)
    cases.push_back(fmt::format("{:.1f}% against {:.3g}% for {}", 100 * one.coverage,
                                100 * one.promised, one.what()));
  return fmt::format(
      "Coverage is too far below the guarantee to be explained by sampling variation: {}. Either "
      "these rows are not like the support set, or its rows shared patients or slides and were not "
      "grouped. Do not rely on these sets. Fit again on labelled rows like these, with their "
      "groups.",
      listed(cases));
}

}  // namespace coverset
