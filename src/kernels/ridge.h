#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "coverset/matrix.h"
#include "kernels/tile.h"

// The symbols are those of docs/methods.md.
namespace coverset::kernels {

namespace ridge {
inline constexpr double lambda = 0.01;
inline constexpr double gain = 5;             ///< Logits are gain x f + o.
inline constexpr double offset_weight = 0.1;  ///< o = this x z.
inline constexpr double prior_weight = 0.5;   ///< m = this x softmax(prior_sharpness x z).
inline constexpr double prior_sharpness = 0.5;
}  // namespace ridge

struct RidgeTables {
  std::vector<float> centre;  ///< The support's mean. Without centring, distances cancel.
  /// The centred unit support rows, then the unit prototypes if there are any.
  Matrix<float> vectors;
  std::vector<float> norms;           ///< The centred rows' squared lengths.
  std::vector<float> centre_cosines;  ///< centre.prototype; empty without prototypes.
  float scale = 0;                    ///< s, in bits.

  Matrix<float> distances;           ///< Between support rows.
  MatrixView<float> solver;          ///< A, then a'.
  Matrix<float> targets;             ///< Y - m.
  std::vector<float> class_balance;  ///< Scales f for the point prediction.

  std::vector<std::int32_t> labels;
  std::vector<std::size_t> group_ends;  ///< A group's rows are adjacent.
  std::size_t largest_group = 0;
  std::span<const float> blocks;  ///< Each group's B, one after another.
  MatrixView<float> residuals;    ///< e.
  Matrix<float> left_out;         ///< gain x (Y - e) + o, in bits.
};

/// Turns the support's part of `products` into k', and fills `nearest`.
void ridge_differences(const RidgeTables& tables, Tile& tile);

/// Completes u and f in `solved`. Fills `novelty`, `logits`, and `probabilities` with the logits
/// of the point prediction.
void ridge_logits(const RidgeTables& tables, Tile& tile);

/// Adds to `counts`, which is classes x tile_stride, and fills `more_novel`.
void ridge_sweep(const RidgeTables& tables, const Sweep& sweep, Tile& tile,
                 Matrix<std::int32_t>& counts);

}  // namespace coverset::kernels
