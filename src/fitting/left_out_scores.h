#pragma once

#include <span>
#include <vector>

#include "conformal/fitted.h"

namespace coverset {

/// A support row, taken for a new one and refitted with each candidate label.
struct CandidateRefits {
  std::size_t row = 0;
  Matrix<double> scores;  ///< Candidates x rows: each row's score for its label in that fit.
};

/// The ranked rows, as a model that did not see them would score them.
struct LeftOutScores {
  /// `values` holds the ranked rows at the places in `rows`.
  LeftOutScores(HeldOut held, const Matrix<float>& values, std::span<const std::size_t> rows,
                const Saved& saved);

  HeldOut held_out;
  std::vector<float> draws;        ///< Each row's U.
  std::vector<double> own_scores;  ///< For the true label of each of `RankedRows::by_class`.
  /// A refitted head can bend to a wrong label, so held-out logits understate its sets.
  std::vector<CandidateRefits> trials;
};

/// Fills `trials`, for a solver that is refitted under full conformal.
void run_trials(const Saved& saved, LeftOutScores& left_out);

/// How many fits that takes.
std::size_t trial_fits(const Training& training);

}  // namespace coverset
