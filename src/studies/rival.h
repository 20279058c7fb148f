#pragma once

#include <span>

#include "conformal/reference.h"
#include "coverset/prediction.h"
#include "fitting/support.h"
#include "studies/population.h"

namespace coverset {

/// Gathers a rival's ranks and probabilities for the test rows, from one model or several.
class RivalAnswers {
 public:
  /// The arguments must outlive it.
  RivalAnswers(const Draw& draw, const Support& support, const FitOptions& options);

  /// Split conformal, for a model that did not see the support's `rows`. `logits` has a row for
  /// each of those, then for each test row. Ranks from several calls add up.
  void calibrate(std::span<const std::size_t> rows, const Matrix<double>& logits);

  void add_probabilities(std::size_t test_row, std::span<const double> logits);
  Rank& rank(std::size_t test_row, std::size_t label) { return ranks_(test_row, label); }

  Prediction prediction(const PredictOptions& smoothing) const;

 private:
  const Draw& draw_;
  const Support& support_;
  const FitOptions& options_;
  Matrix<Rank> ranks_;
  Matrix<double> masses_;
};

}  // namespace coverset
