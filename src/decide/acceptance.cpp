#include "decide/acceptance.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/beta.h"
#include "base/fail.h"
#include "conformal/confidence.h"
#include "conformal/fitted.h"

namespace coverset {
namespace {

/// A calibrating row meets itself in its bin, so it ranks better than a new one would.
class OwnRankRemover {
 public:
  OwnRankRemover(const Fitted& fitted, std::span<const double> rates)
      : fitted_(fitted), summary_(fitted.saved.summary), rates_(rates) {}

  void apply(const Rows& rows, std::size_t row, std::size_t own, Prediction& prediction) {
    const std::size_t n =
        is_by_source(summary_.options.guarantee)
            ? summary_.sources[fitted_.sources.find(rows.sources[row]).value_or(0)].ranked[own]
            : summary_.by_class[own].ranked;
    const auto [edge, is_new] = edges_.try_emplace({n, own}, 0);
    const std::optional<double> confidence = summary_.options.confidence;
    if (is_new)
      edge->second =
          p_value_of_rank(ruled_out_ranks(n, rates_[own], confidence) + 1, n, confidence);
    for (std::size_t c = 0; double& p : prediction.by_class().row(row)) {
      if (summary_.outcomes.ranked_as(c++) == summary_.outcomes.ranked_as(own) && p <= edge->second)
        p = 0;
    }
    prediction.familiarity[row] -= 1 / static_cast<double>(summary_.ranked_rows + 1);
  }

 private:
  const Fitted& fitted_;
  const Summary& summary_;
  std::span<const double> rates_;
  /// By a bin's size and class: the p-value of the first rank that is kept.
  std::map<std::pair<std::size_t, std::size_t>, double> edges_;
};

}  // namespace

Acceptance scan_thresholds(std::vector<Candidate> candidates, std::size_t rows, double max_error,
                           double confidence) {
  std::ranges::sort(candidates, std::greater{}, &Candidate::probability);
  // From the very top, one early error would end the scan.
  const double start =
      std::min(std::max(static_cast<double>(rows) / 4, rows_needed(max_error, confidence)),
               static_cast<double>(candidates.size()));
  Acceptance last{.threshold = {}, .rows = rows, .predicted = {}};
  std::size_t wrong = 0;
  double chance = 1;  // Of so few errors, if the rate were the bound.
  for (std::size_t passed = 1; passed <= candidates.size(); ++passed) {
    wrong += candidates[passed - 1].wrong ? 1 : 0;
    const double next = passed < candidates.size() ? candidates[passed].probability : 0;
    if (static_cast<double>(passed) < start || next == candidates[passed - 1].probability) continue;
    // More rows with no more errors can only lower the bound.
    const bool is_known = last.threshold && wrong == last.wrong;
    if (!is_known || last.barely_met) {
      chance = binomial_cdf(static_cast<double>(wrong), static_cast<double>(passed), max_error);
      last.barely_met =
          (!last.threshold || last.barely_met) && chance > std::pow(1 - confidence, 2);
    }
    const bool meets = chance <= 1 - confidence;
    if (!meets && last.threshold) break;
    last.passed = passed;
    last.wrong = wrong;
    if (!meets) break;
    last.threshold = next;
  }
  return last;
}

Acceptance calibrate_acceptance(const Predictor& predictor, const Rows& rows,
                                std::span<const std::int32_t> classes, const Schema& schema) {
  const Summary& summary = predictor.summary();
  const SetRule rule{summary.rates(summary.options.alpha)};
  Prediction prediction = predictor.predict(schema, rows, {.independent_groups = true});
  prediction.threshold = 0;
  OwnRankRemover remover(fitted_of(predictor), rule.alpha);
  std::vector<std::size_t> predicted(summary.labels().size());
  std::vector<Candidate> candidates;
  std::vector<std::size_t> wrong_rows;
  LabelSet set;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::int32_t best = prediction.best[i];
    ++predicted[best];
    // A wrong row keeps the benefit of its own rank, so any doubt raises the bound.
    const bool wrong = best != summary.outcomes.of(classes[i]);
    if (!wrong) remover.apply(rows, i, classes[i], prediction);
    prediction.list_set(i, rule, set);
    if (prediction.decision(i, set) == Prediction::review) continue;
    candidates.push_back({prediction.probabilities(i, best), wrong});
    if (wrong) wrong_rows.push_back(i);
  }
  Acceptance acceptance =
      scan_thresholds(std::move(candidates), rows.size(), summary.options.max_error.value_or(0),
                      summary.options.confidence.value_or(0));
  acceptance.predicted = std::move(predicted);
  acceptance.class_rows = acceptance.class_wrong = std::vector<std::size_t>(summary.classes.size());
  for (const std::int32_t c : classes) ++acceptance.class_rows[c];
  for (const std::size_t i : wrong_rows) {
    if (prediction.probabilities(i, prediction.best[i]) > acceptance.threshold.value_or(HUGE_VAL))
      ++acceptance.class_wrong[classes[i]];
  }
  return acceptance;
}

void check_smoothing(const Summary& summary, bool smooth) {
  if (!smooth || !summary.options.confidence) return;
  fail<OptionError>(
      "‹smooth› keeps to the miss rate only on average, so it cannot be used with a predictor that "
      "was fitted with ‹{}›. Leave it out",
      summary.options.max_error ? "max_error" : "confidence");
}

void check_rates(const Summary& summary, std::span<const double> rates) {
  if (!summary.acceptance || std::ranges::equal(rates, summary.rates(summary.options.alpha)))
    return;
  fail<OptionError>(
      "another ‹alpha› would change which rows go to review, so the bound of ‹max_error› would not "
      "hold. The predictor was fitted at {}; for another miss rate, fit it again",
      summary.options.alpha.text());
}

}  // namespace coverset
