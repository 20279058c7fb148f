#include "fitting/findings.h"

#include "base/fail.h"
#include "conformal/confidence.h"
#include "coverset/prediction.h"

namespace coverset {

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
  const SortedScores sorted(left_out.own_scores,
                            {ranked.by_class(), 2 * count, options.guarantee, Count::groups});
  RuledOutShares ruled_out(options.confidence);
  std::vector<Nonconformity> scores(2 * count);
  std::vector<double> negatives(count);
  std::vector<double> outranked(count);
  double kept_findings = 0;
  for (std::size_t i = 0; i < ranked.labels.size(); ++i) {
    score_logits(summary, left_out.held_out.logits.row(i), 0, scores);
    for (std::size_t k = 0; k < count; ++k) {
      const Rank rank = sorted.rank(k, ranked.source(i), scores[k].value, 0);
      kept_findings +=
          kept(rank.p_value(), ruled_out.of(static_cast<std::size_t>(rank.total), rates[k])) ? 1
                                                                                             : 0;
      if (ranked.marks(i, k) != mark::absent || rank.total == 0) continue;
      ++negatives[k];
      outranked[k] += 1 - (rank.at_least + rank.above) / 2 / rank.total;
    }
  }
  summary.estimated_size = kept_findings / static_cast<double>(ranked.labels.size());
  for (std::size_t k = 0; k < count; ++k)
    summary.left_out_accuracy +=
        (negatives[k] > 0 ? outranked[k] / negatives[k] : 0.5) / static_cast<double>(count);
}

}  // namespace coverset
