#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "coverset/matrix.h"

// What the text prototypes alone say of the support. Several solvers start from it.
namespace coverset {

/// z in nats, rows x classes, for unit rows. Empty if there are no prototypes.
Matrix<double> zero_shot_logits(const Matrix<double>& unit, MatrixView<float> prototypes,
                                double logit_scale);

/// The softmax of `logits` at `label`.
double probability_of(std::span<const double> logits, std::size_t label);

/// A class's zero-shot probabilities on its own rows.
struct ZeroShotRecord {
  double rows = 0;
  double mass = 0;

  /// CLAP's L_c. A class with no rows has only its text to go by.
  double mean() const { return rows > 0 ? mass / rows : 1; }
};

std::vector<ZeroShotRecord> zero_shot_records(const Matrix<double>& logits,
                                              std::span<const std::int32_t> labels);

}  // namespace coverset
