#include "fitting/findings.h"

#include "base/fail.h"
#include "conformal/confidence.h"
#include "coverset/prediction.h"

namespace coverset {
namespace {

/// The area under finding k's ROC curve, from each row's score for its presence.
double left_out_area(std::span<const double> scores, const RankedRows& ranked, std::size_t k,
                     Guarantee guarantee) {
  auto positives = every_index(scores.size());
  std::erase_if(positives, [&](std::size_t i) { return ranked.marks(i, k) != mark::present; });
  const SortedScores sorted(
      pick(std::vector(scores.begin(), scores.end()), positives),
      {{std::vector<std::int32_t>(positives.size()), pick(ranked.groups, positives),
        pick(ranked.sources, positives), ranked.source_count},
       1,
       guarantee,
       Count::groups});
  double negatives = 0;
  double outranked = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (ranked.marks(i, k) != mark::absent) continue;
    const Rank rank = sorted.rank(0, ranked.source(i), scores[i], 0);
    if (rank.total == 0) continue;
    ++negatives;
    outranked += 1 - (rank.at_least + rank.above) / 2 / rank.total;
  }
  return negatives > 0 ? outranked / negatives : 0.5;
}

}  // namespace

void check_options_for_labels(const Schema& schema, bool findings, const FitOptions& options) {
  if (!findings && options.all_findings)
    fail(
        "{}: each of its rows has one label, and ‹all_findings› is for rows that can have several. "
        "Leave it out",
        schema.origin);
  const auto refuse = [&](bool given, std::string_view option) {
    if (!findings || !given) return;
    fail(
        "{}: some of its rows have several labels or none, so they are read as findings, which "
        "cannot be used with ‹{}›. To leave those rows out, give ‹single_label›",
        schema.origin, option);
  };
  refuse(!rule_for(options).takes_findings, fmt::format("solver={}", rule_for(options).name));
  refuse(!is_by_class(options.guarantee), fmt::format("guarantee={}", name_of(options.guarantee)));
  refuse(!options.ordered.empty(), "ordered");
  refuse(options.chosen_score() != Score::lac,
         fmt::format("score={}", name_of(options.chosen_score())));
  refuse(!options.outcomes.empty(), "outcome");
  refuse(options.max_error.has_value(), "max_error");
  refuse(options.count == Count::images, "count=images");
}

std::vector<std::string> classes_of_findings(std::vector<std::string> findings) {
  const std::size_t count = findings.size();
  for (std::size_t k = 0; k < count; ++k) findings.push_back("no " + findings[k]);
  return findings;
}

void estimate_findings(const LeftOutScores& left_out, const RankedRows& ranked, Summary& summary) {
  const FitOptions& options = summary.options;
  const std::size_t count = summary.findings.size();
  const std::vector<double> rates = summary.rates(options.alpha);
  const SortedScores sorted(left_out.own_scores, {ranked.by_class(options.joins_findings()),
                                                  2 * count, options.guarantee, Count::groups});
  const Reference each(ranked.by_class(), 2 * count, Guarantee::per_class, Count::groups);
  RuledOutShares ruled_out(options.confidence);
  std::vector<Nonconformity> scores(2 * count);
  auto by_finding = Matrix<double>::uninitialised(count, ranked.labels.size());
  std::vector<bool> is_kept(count);
  std::vector<double> coverages(count);
  double kept_findings = 0;
  for (std::size_t i = 0, entry = 0; i < ranked.labels.size(); ++i) {
    score_logits(summary, left_out.held_out.logits.row(i), 0, scores);
    for (std::size_t k = 0; k < count; ++k) {
      by_finding(k, i) = scores[k].value;
      const Rank rank =
          sorted.rank(summary.outcomes.ranked_as(k), ranked.source(i), scores[k].value, 0);
      is_kept[k] =
          kept(rank.p_value(), ruled_out.of(static_cast<std::size_t>(rank.total), rates[k]));
      kept_findings += is_kept[k] ? 1 : 0;
    }
    for_classes_in(ranked.marks.row(i), [&](std::size_t c) {
      if (c < count && is_kept[c])
        coverages[c] += each.weight(entry) / static_cast<double>(each.sizes[c]);
      ++entry;
    });
  }
  summary.estimated_size = kept_findings / static_cast<double>(ranked.labels.size());
  if (options.joins_findings()) summary.finding_coverages = std::move(coverages);
  for (std::size_t k = 0; k < count; ++k)
    summary.left_out_accuracy +=
        left_out_area(by_finding.row(k), ranked, k, options.guarantee) / static_cast<double>(count);
}

}  // namespace coverset
