#include "studies/rival.h"

#include <numeric>

#include "base/vectors.h"
#include "scores/score.h"

namespace coverset {

RivalAnswers::RivalAnswers(const Draw& draw, const Support& support, const FitOptions& options)
    : draw_(draw),
      support_(support),
      options_(options),
      ranks_(draw.test->labels.size(), support.classes.size()),
      masses_(ranks_.rows(), ranks_.cols()) {}

void RivalAnswers::calibrate(std::span<const std::size_t> rows, const Matrix<double>& logits) {
  const RankedRows ranked{pick(support_.labels, rows), pick(support_.groups.of_row, rows)};
  std::vector<Nonconformity> scores(logits.cols());
  const auto score = [&](std::size_t place, std::span<const float> values) {
    rule_for(options_.chosen_score())
        .score(logits.row(place), score_draw(values, options_), scores);
  };
  std::vector<double> own_scores;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    score(k, draw_.support.rows.values.row(rows[k]));
    own_scores.push_back(scores[ranked.labels[k]].value);
  }
  const SortedScores sorted(own_scores,
                            {ranked, logits.cols(), options_.guarantee, options_.count});

  constexpr double tolerance = 1e-9;  // The logits are doubles.
  for (std::size_t t = 0; t < ranks_.rows(); ++t) {
    add_probabilities(t, logits.row(rows.size() + t));
    score(rows.size() + t, draw_.test->dataset.rows.values.row(t));
    for (std::size_t y = 0; y < scores.size(); ++y) {
      const Rank part = sorted.rank(y, 0, scores[y].value, tolerance * scores[y].sensitivity);
      ranks_(t, y).at_least += part.at_least;
      ranks_(t, y).above += part.above;
      ranks_(t, y).total += part.total;
    }
  }
}

void RivalAnswers::add_probabilities(std::size_t test_row, std::span<const double> logits) {
  const double total = log_sum_exp(logits);
  for (std::size_t c = 0; c < logits.size(); ++c)
    masses_(test_row, c) += std::exp(logits[c] - total);
}

Prediction RivalAnswers::prediction(const PredictOptions& smoothing) const {
  Prediction result{.p_values = Matrix<double>(ranks_.rows(), ranks_.cols()),
                    .probabilities = Matrix<float>(ranks_.rows(), ranks_.cols()),
                    .familiarity = std::vector<double>(ranks_.rows(), NAN)};
  for (std::size_t t = 0; t < ranks_.rows(); ++t) {
    const auto masses = masses_.row(t);
    const double total = std::accumulate(masses.begin(), masses.end(), 0.0);
    result.best.push_back(index_of_largest(masses));
    for (std::size_t y = 0; y < masses.size(); ++y) {
      result.p_values(t, y) =
          ranks_(t, y).p_value(draw_.test->dataset.rows.values.row(t), smoothing);
      result.probabilities(t, y) = static_cast<float>(masses[y] / total);
    }
  }
  return result;
}

}  // namespace coverset
