#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "coverset/predictor.h"

// Bounds the error among the answers that are given without review. docs/internals/methods.md has
// the rule.
namespace coverset {

/// A calibrating row that nothing else sends to review.
struct Candidate {
  float probability = 0;  ///< Of its prediction.
  bool wrong = false;
};

/// The loosest threshold that the scan reaches. `rows` counts the other calibrating rows too.
Acceptance scan_thresholds(std::vector<Candidate> candidates, std::size_t rows, double max_error,
                           double confidence);

/// Calibrates the whole rule on one row from each of the groups that calibrated the predictor's
/// sets. `classes` are the rows' own.
Acceptance calibrate_acceptance(const Predictor& predictor, const Rows& rows,
                                std::span<const std::int32_t> classes, const Schema& schema);

// These throw OptionError for what would void the predictor's confidence or its bound.
void check_smoothing(const Summary& summary, bool smooth);
void check_rates(const Summary& summary, std::span<const double> rates);

}  // namespace coverset
