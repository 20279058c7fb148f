#include "fitting/estimate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformal/confidence.h"
#include "coverset/prediction.h"
#include "data/outcomes.h"
#include "decide/grades.h"
#include "scores/score.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

using Change = Remedy::Change;

constexpr std::size_t most_rehearsed_rows = 2000;
/// Sets are nearly full when they hold this share of the wrong labels.
constexpr double nearly_full = 0.75;
/// A way out is worth listing if it takes this many labels off a set.
constexpr double least_gain = 0.05;

/// The chance that the label is kept; between 0 and 1 only for smoothing.
double chance_kept(const Rank& rank, double alpha, Change change) {
  if (change == Change::smooth) {
    const double low = rank.smoothed_p_value(0);
    if (low > alpha) return 1;
    return std::clamp((rank.p_value() - alpha) / (rank.p_value() - low), 0.0, 1.0);
  }
  const bool in_the_limit = change == Change::more_labels && rank.total > 0;
  return kept(in_the_limit ? rank.at_least / rank.total : rank.p_value(), alpha) ? 1 : 0;
}

/// The trial's row among the others, as if there were as many of them as a new row would meet.
Rank rank_in(const CandidateRefits& trial, std::size_t label, std::size_t bin,
             const Reference& reference) {
  const auto scores = trial.scores.row(label);
  Rank rank{.total = static_cast<double>(reference.sizes[bin])};
  double met = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (i == trial.row || reference.bin_of_row[i] != bin) continue;
    met += reference.weight(i);
    if (scores[i] >= scores[trial.row]) rank.at_least += reference.weight(i);
  }
  rank.above = rank.at_least = met > 0 ? rank.at_least * rank.total / met : 0;
  return rank;
}

/// Change::alpha with the recorded alpha changes nothing.
double mean_size(const LeftOutScores& left_out, RankedRows ranked, const Summary& summary,
                 Change change, double least_alpha = 0) {
  FitOptions options = summary.options;
  if (change == Change::marginal || change == Change::marginal_count_images) {
    options.guarantee = Guarantee::marginal;
  }
  if (change == Change::per_class) options.guarantee = Guarantee::per_class;
  if (change == Change::per_source) options.guarantee = Guarantee::per_source;
  if (!is_by_class(options.guarantee)) options.alpha.by_class.clear();
  if (change == Change::count_images || change == Change::marginal_count_images) {
    options.count = Count::images;
  }
  const std::vector<double> alphas = summary.rates(options.alpha);
  Outcomes outcomes = summary.outcomes;
  if (change == Change::other_as_one) {
    options.as_one.emplace_back(OutcomeOption::other);
    outcomes = find_outcomes({}, summary.classes, options);
    for (std::int32_t& label : ranked.labels) label = outcomes.ranked_as(label);
  }
  const Reference reference(ranked, alphas.size(), options.guarantee, counted_by(options));
  const std::vector<bool> doubled =
      strictly_jackknifed(ranked, alphas.size(), options, summary.least_halved);
  // With many more labels, a confidence costs nothing.
  RuledOutShares ruled_out(change == Change::more_labels ? std::nullopt : options.confidence);
  const auto rate_for = [&](std::size_t c, std::size_t bin) {
    return ruled_out.of(reference.sizes[bin], std::max(alphas[c], least_alpha));
  };
  std::vector<double> chances(summary.labels().size());
  const auto size_of_set = [&](std::size_t row, const auto& rank_of) {
    std::ranges::fill(chances, 0);
    for (std::size_t c = 0; c < alphas.size(); ++c) {
      if (std::cmp_not_equal(outcomes.ranked_as(c), c)) continue;
      const std::size_t bin = reference.bins.of(c, ranked.source(row));
      double& chance = chances[outcomes.of(c)];
      chance = std::max(chance, chance_kept(rank_of(c, bin), rate_for(c, bin), change));
    }
    chances[left_out.held_out.best[row]] = 1;
    if (!options.ordered.empty()) fill_gaps(chances);
    return std::accumulate(chances.begin(), chances.end(), 0.0);
  };
  double labels = 0;
  for (const CandidateRefits& trial : left_out.trials) {
    labels += size_of_set(trial.row, [&](std::size_t c, std::size_t bin) {
      return rank_in(trial, outcomes.of(c), bin, reference);
    });
  }
  if (!left_out.trials.empty()) return labels / static_cast<double>(left_out.trials.size());

  const SortedScores sorted(left_out.own_scores, reference);
  std::vector<Nonconformity> scores(chances.size());
  const std::size_t step = (ranked.labels.size() - 1) / most_rehearsed_rows + 1;
  double rows = 0;
  for (std::size_t i = 0; i < ranked.labels.size(); i += step, ++rows) {
    rule_for(options.chosen_score())
        .score(left_out.held_out.logits.row(i), left_out.draws[i], scores);
    labels += size_of_set(i, [&](std::size_t c, std::size_t bin) {
      Rank rank = sorted.rank(c, ranked.source(i), scores[outcomes.of(c)].value, 0);
      // A row must not count itself, but a new row would meet as many rows as this one does.
      const double own = reference.weight(i);
      if (outcomes.of(c) == outcomes.of(ranked.labels[i]) && bin == reference.bin_of_row[i] &&
          rank.total > own) {
        rank.at_least = (rank.at_least - own) * rank.total / (rank.total - own);
        rank.above = std::min(rank.above * rank.total / (rank.total - own), rank.at_least);
      }
      return doubled[bin] ? rank.doubled() : rank;
    });
  }
  return labels / rows;
}

/// The least alpha, in hundredths, at which every label that has rows can be ruled out.
double least_useful_alpha(const Summary& summary) {
  double alpha = 0;
  const auto allow_for = [&](std::size_t ranked) {
    if (ranked > 0) alpha = std::max(alpha, p_value_of_rank(1, ranked, summary.options.confidence));
  };
  for (const ClassSummary& one : summary.by_class) allow_for(one.ranked);
  for (const SourceSummary& source : summary.sources)
    std::ranges::for_each(source.ranked, allow_for);
  return std::ceil(100 * alpha - 1e-9) / 100;
}

}  // namespace

void estimate_sizes(const LeftOutScores& left_out, const RankedRows& ranked, Summary& summary) {
  summary.estimated_size = mean_size(left_out, ranked, summary, Change::alpha);
  const auto wrong_labels = static_cast<double>(summary.labels().size() - 1);
  if (!describe_shortage(summary, summary.options.alpha) &&
      summary.estimated_size - 1 < nearly_full * wrong_labels) {
    return;
  }
  const auto offer = [&](Change change, double alpha = 0) {
    const double size = mean_size(left_out, ranked, summary, change, alpha);
    if (change == Change::more_labels || size < summary.estimated_size - least_gain) {
      summary.remedies.push_back({change, size, alpha});
    }
  };
  const bool pooled = summary.options.guarantee == Guarantee::marginal;
  const bool groups_repeat = summary.options.count == Count::groups && summary.groups_given &&
                             summary.groups < summary.rows && !summary.options.confidence;
  offer(Change::more_labels);
  if (is_blocked_by_other(summary)) {
    summary.remedies.push_back(
        {Change::other_as_one, mean_size(left_out, ranked, summary, Change::other_as_one)});
    return;
  }
  if (!summary.options.confidence) offer(Change::smooth);
  offer(Change::alpha,
        std::min(std::max(least_useful_alpha(summary), 2 * summary.options.alpha.overall), 0.5));
  if (summary.options.guarantee == Guarantee::per_class_and_source) {
    offer(Change::per_class);
    offer(Change::per_source);
  }
  if (!pooled) offer(Change::marginal);
  if (groups_repeat) offer(Change::count_images);
  if (!pooled && groups_repeat) offer(Change::marginal_count_images);
}

double balanced_accuracy(std::span<const std::int32_t> best, std::span<const std::int32_t> labels,
                         std::size_t classes) {
  std::vector<double> rows(classes);
  for (const std::int32_t label : labels) ++rows[label];
  double sum = 0;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (best[i] == labels[i]) sum += 1 / rows[labels[i]];
  }
  return sum / static_cast<double>(std::ssize(rows) - std::ranges::count(rows, 0));
}

}  // namespace coverset
