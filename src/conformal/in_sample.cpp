#include "conformal/in_sample.h"

#include <algorithm>

#include "data/outcomes.h"
#include "scores/score.h"

namespace coverset {

InSampleRanker::InSampleRanker(const RankedRows& rows, MatrixView<float> features,
                               std::size_t classes, const FitOptions& options, Outcomes outcomes)
    : outcomes_(std::move(outcomes)),
      labels_(labels_for(rows.labels, outcomes_)),
      reference_(rows, classes, options.guarantee, options.count),
      score_(options.chosen_score()) {
  for (std::size_t i = 0; i < features.rows; ++i) {
    draws_.push_back(score_draw(features.row(i), options));
  }
}

Rank InSampleRanker::rank(MatrixView<double> logits, std::size_t candidate, std::int32_t source,
                          float draw) const {
  // The new row's logits are computed just as the others' are, so only copies need to tie.
  constexpr double tolerance = 1e-4;
  std::vector<Nonconformity> scores(logits.cols);
  rule_for(score_).score(logits.row(logits.rows - 1), draw, scores);
  const auto [own, sensitivity] = scores[outcomes_.of(candidate)];
  const double slack = tolerance * sensitivity;
  const std::size_t bin = reference_.bins.of(candidate, source);
  Rank rank{.total = static_cast<double>(reference_.sizes[bin])};
  for (std::size_t i = 0; i < labels_.size(); ++i) {
    if (reference_.bin_of_row[i] != bin) continue;
    rule_for(score_).score(logits.row(i), draws_[i], scores);
    const double other = scores[labels_[i]].value;
    if (other >= own - slack) rank.at_least += reference_.weight(i);
    if (other > own + slack) rank.above += reference_.weight(i);
  }
  rank.at_least = std::min(rank.at_least, rank.total);
  rank.above = std::min(rank.above, rank.at_least);
  return rank;
}

}  // namespace coverset
