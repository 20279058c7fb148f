#pragma once

#include <cstdint>
#include <vector>

#include "coverset/matrix.h"
#include "kernels/tile.h"

namespace coverset::kernels {

/// A cosine head, logit c = s v.w_c / |w_c|, and what a candidate's w_y + g x does to the support.
struct SsTextTables {
  /// The unit support rows that are swept, if any, then each class's w.
  Matrix<float> vectors;
  std::vector<float> lengths;  ///< |w_c|.
  float scale = 0;             ///< s, in bits.
  float visual_weight = 0;     ///< g.

  // One row for each support row that is swept.
  std::vector<std::int32_t> labels;
  std::vector<float> own_logits;
  Matrix<float> dots;      ///< v_i.w_c.
  Matrix<float> log_odds;  ///< Logit c, less the row's own.
  Matrix<float> odds;      ///< 2 to that power.
  Matrix<float> log_rest;  ///< The log of the summed odds of all but the row's own class and c.
};

/// From `products`, fills `logits`, and `probabilities` with the same logits.
void ss_text_logits(const SsTextTables& tables, Tile& tile);

/// Adds to `counts`, which is classes x tile_stride.
void ss_text_sweep(const SsTextTables& tables, const Sweep& sweep, Tile& tile,
                   Matrix<std::int32_t>& counts);

}  // namespace coverset::kernels
