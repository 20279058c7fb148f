#include "fitting/left_out_scores.h"

#include <oneapi/tbb/parallel_for.h>

#include "scores/score.h"
#include "solvers/probe.h"

namespace coverset {
namespace {

std::size_t trial_rows(const Training& training) {
  constexpr std::size_t fits = 400;
  return std::min(fits / training.classes + 1, training.ranked());
}

}  // namespace

LeftOutScores::LeftOutScores(HeldOut held, const Matrix<float>& values,
                             std::span<const std::size_t> rows, const Saved& saved)
    : held_out(std::move(held)) {
  const FitOptions& options = saved.summary.options;
  std::vector<Nonconformity> scores(held_out.logits.cols());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    draws.push_back(score_draw(values.row(rows[i]), options));
    score_logits(saved.summary, held_out.logits.row(i), draws[i], scores);
    if (saved.ranked.marks.cols() == 0) {
      own_scores.push_back(scores[saved.summary.outcomes.of(saved.ranked.labels[i])].value);
      continue;
    }
    const auto marks = saved.ranked.marks.row(i);
    double joint = -HUGE_VAL;  // The score of its least likely finding.
    for (std::size_t k = 0; k < marks.size(); ++k) {
      if (marks[k] == mark::present) joint = std::max(joint, scores[k].value);
    }
    for_ranked_classes_in(marks, options.joins_findings(), [&](std::size_t c) {
      own_scores.push_back(options.joins_findings() && c == 0 ? joint : scores[c].value);
    });
  }
}

std::size_t trial_fits(const Training& training) { return trial_rows(training) * training.classes; }

void run_trials(const Saved& saved, LeftOutScores& left_out) {
  const Training& training = saved.training;
  const FitOptions& options = saved.summary.options;
  const Probe& probe = *probe_of(options);
  const ProbeRows rows(training.features, training.prototypes, training.logit_scale, probe.steps);
  const std::size_t count = trial_rows(training);
  for (std::size_t t = 0; t < count; ++t) {
    left_out.trials.push_back(
        {(2 * t + 1) * training.ranked() / (2 * count), {training.classes, training.ranked()}});
  }
  tbb::parallel_for(std::size_t{0}, trial_fits(training), [&](std::size_t fit) {
    CandidateRefits& trial = left_out.trials[fit / training.classes];
    const std::size_t candidate = fit % training.classes;
    std::vector<std::int32_t> labels = training.labels;
    labels[trial.row] = static_cast<std::int32_t>(candidate);
    const Matrix<double> logits = fitted_logits(probe, rows, labels);
    std::vector<Nonconformity> scores(training.classes);
    for (std::size_t i = 0; i < training.ranked(); ++i) {
      rule_for(options.chosen_score()).score(logits.row(i), left_out.draws[i], scores);
      trial.scores(candidate, i) = scores[labels[i]].value;
    }
  });
}

}  // namespace coverset
