#include <functional>

#include "base/fail.h"
#include "coverset/limits.h"
#include "evaluation/figures.h"
#include "evaluation/weighted_sum.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

/// Of a row's true label and its decision.
using Test = std::function<bool(std::int32_t, std::int32_t)>;

constexpr std::int32_t review = Prediction::review;

/// Shares of a sample's rows, as they are or in a population with another mix of classes.
class Rates {
 public:
  Rates(const Sample& sample, const Summary& summary, const ClassMix& mix)
      : sample_(sample),
        summary_(summary),
        mix_(mix),
        groups_(mix.empty() ? 0 : sample.sum(any_case, any_case).groups()) {}

  /// Of the rows that pass `among`, the share that pass `hit`.
  Rate operator()(const Test& among, const Test& hit) const {
    if (!mix_.empty()) return weighed(among, hit);
    return sample_
        .sum([&](const Case& one) { return among(one.truth, one.decision); },
             [&](const Case& one) { return hit(one.truth, one.decision); })
        .rate();
  }

 private:
  Rate weighed(const Test& among, const Test& hit) const {
    const auto is_on = [&](std::size_t side, std::int32_t truth, std::int32_t decision) {
      return among(truth, decision) && hit(truth, decision) == (side == 1);
    };
    const std::vector<ShareSums> by_part =
        sample_.sums(2 * mix_.parts.size(), [&](const Case& one, const auto& count) {
          const auto part = mix_.part_of_class[one.own_class];
          for (std::size_t side = 0; part && side < 2; ++side)
            count(2 * *part + side, is_on(side, one.truth, one.decision));
        });
    std::array<WeightedSum, 2> sums;
    double groups = 0;
    for (std::size_t p = 0; p < mix_.parts.size(); ++p) {
      if (by_part[2 * p].rows() == 0) return {};
      groups += by_part[2 * p].groups();
      const std::int32_t truth = summary_.outcomes.of(mix_.parts[p].classes[0]);
      for (const std::size_t side : {0, 1}) {
        // A kind of row that was never seen still widens the interval, unless it cannot occur.
        std::int32_t decision = review;
        while (decision < std::ssize(summary_.labels()) && !is_on(side, truth, decision))
          ++decision;
        if (decision < std::ssize(summary_.labels()))
          sums.at(side).add(mix_.parts[p].share, by_part[2 * p + side].rate());
      }
    }
    if (sums[0].value + sums[1].value == 0) return {};
    const double overlap = std::max(groups / groups_, 1.0);
    const Interval misses = sums[0].interval(overlap);
    const Interval hits = sums[1].interval(overlap);
    const auto share = [](double part, double rest) { return part > 0 ? part / (part + rest) : 0; };
    return {share(sums[1].value, sums[0].value),
            {share(hits.low, misses.high), share(hits.high, misses.low)}};
  }

  const Sample& sample_;
  const Summary& summary_;
  const ClassMix& mix_;
  double groups_;
};

bool always(std::int32_t /*truth*/, std::int32_t /*decision*/) { return true; }
bool in_review(std::int32_t /*truth*/, std::int32_t decision) { return decision == review; }
bool differs(std::int32_t truth, std::int32_t decision) { return decision != truth; }

Test has_label(std::int32_t o) {
  return [o](std::int32_t truth, std::int32_t) { return truth == o; };
}
Test is_given(std::int32_t o) {
  return [o](std::int32_t, std::int32_t decision) { return decision == o; };
}
Test is_given_another(std::int32_t o) {
  return [o](std::int32_t, std::int32_t decision) { return decision != o && decision != review; };
}

OutcomeFigures outcome_figures(const Rates& rate, std::int32_t o) {
  const Test has = has_label(o);
  const Test lacks = std::not_fn(has);
  const Test given = is_given(o);
  const Test cleared = is_given_another(o);
  const Test uncleared = std::not_fn(cleared);
  const Test mistaken = [o](std::int32_t truth, std::int32_t decision) {
    return decision == o && truth != o;
  };
  return {.decided = rate(always, given),
          .mistaken = rate(always, mistaken),
          .reviewed = rate(has, in_review),
          .sensitivity = rate(has, uncleared),
          .specificity = rate(lacks, cleared),
          .positive_value = rate(uncleared, has),
          .negative_value = rate(cleared, lacks),
          .found = rate(has, given),
          .answer_value = rate(given, has)};
}

std::vector<ClassDecisions> decisions_by_class(const Sample& sample, std::size_t classes) {
  const std::vector<ShareSums> sums =
      sample.sums(2 * classes, [](const Case& one, const auto& count) {
        const auto c = static_cast<std::size_t>(one.own_class);
        count(2 * c, one.is_reviewed());
        count(2 * c + 1, one.is_wrong());
      });
  std::vector<ClassDecisions> all;
  all.reserve(classes);
  for (std::size_t c = 0; c < classes; ++c)
    all.push_back({sums[2 * c].rate(), sums[2 * c + 1].rate()});
  return all;
}

}  // namespace

DecisionFigures decision_figures(const Sample& sample, const Summary& summary,
                                 std::span<const Coverage> by_class, const ClassMix& mix) {
  const Rates rate(sample, summary, mix);
  DecisionFigures all{.shares = mix.class_shares(by_class),
                      .reweighted = !mix.empty(),
                      .reviewed = rate(always, in_review),
                      .error = rate(std::not_fn(in_review), differs),
                      .by_outcome = {},
                      .by_class = decisions_by_class(sample, by_class.size())};
  sample.for_each([&](const Case& one, double rows) {
    all.confusion[{one.truth, one.decision}] += static_cast<std::size_t>(rows);
  });
  if (const auto harmless = cleared_outcome(summary)) {
    const Test is_ill = std::not_fn(has_label(*harmless));
    all.triage = {rate(is_given_another(*harmless), is_ill), rate(is_ill, is_given(*harmless))};
  }
  const std::size_t labels = summary.labels().size();
  if (labels * by_class.size() > limits::classes_by_outcomes) return all;
  const std::vector<ShareSums> having =
      sample.sums(labels, [](const Case& one, const auto& count) { count(one.truth, 0); });
  for (std::int32_t o = 0; std::cmp_less(o, labels); ++o) {
    OutcomeFigures& own = all.by_outcome.emplace_back(outcome_figures(rate, o));
    own.rows = static_cast<std::size_t>(having[o].rows());
    own.groups = static_cast<std::size_t>(having[o].groups());
  }
  for (std::size_t c = 0; c < by_class.size(); ++c)
    all.by_outcome[summary.outcomes.of(c)].share += all.shares[c];
  return all;
}

std::string describe_excess_error(const Rate& error, const Summary& summary) {
  return fmt::format(
      "Of the answers given without review, {:.1f}% are wrong (95% interval {:.1f}% to {:.1f}%), "
      "and the bound is {:.6g}%. Either these rows are not like the support set, or that was an "
      "unlucky sample. Do not rely on the bound.",
      100 * error.value, 100 * error.interval.low, 100 * error.interval.high,
      100 * summary.options.max_error.value_or(0));
}

}  // namespace coverset
