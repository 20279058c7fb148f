#pragma once

#include <cstdint>
#include <vector>

#include "coverset/matrix.h"

namespace coverset::kernels {

/// The support's logits, for a solver in which an image changes none but its candidate's column.
struct FixedLogits {
  FixedLogits() = default;
  /// From rows x classes, in nats.
  FixedLogits(const Matrix<double>& logits, std::vector<std::int32_t> row_labels);

  std::vector<std::int32_t> labels;
  std::vector<float> own;  ///< Each row's logit for its label.
  Matrix<float> log_odds;  ///< Logit c, less the row's own.
  Matrix<float> odds;      ///< 2 to that power.
  Matrix<float> log_rest;  ///< The log of the summed odds of all but the row's own class and c.
};

}  // namespace coverset::kernels
