#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "coverset/matrix.h"
#include "kernels/tile.h"

// The symbols are those of docs/methods.md.
namespace coverset::kernels {

namespace ridge {
inline constexpr double lambda = 0.01;
inline constexpr double gain = 5;  ///< Logits are gain x f + o.
inline constexpr auto gain_in_bits = static_cast<float>(gain * std::numbers::log2e);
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
  std::span<const float> blocks;        ///< Each group's B, one after another.
  MatrixView<float> residuals;          ///< e.
  /// Each class's odds against a row's label, by the logits gain x (Y - e) + o. Its own are 0.
  Matrix<float> left_out_odds;

  // What bounds a row's score. With o an image's fit outside the row's group, the odds of class c
  // move by gain x pull x (o_label - o_c).
  /// A row's label, less each class's share of its odds: with f, that gives the mean move.
  Matrix<float> slopes;
  std::vector<float> slope_blocks;  ///< Like `blocks`: row i's slopes times row j's residuals.
  struct Rivals {
    float log_total = 0;      ///< Of its left-out odds.
    float largest_share = 0;  ///< Of any one class in that total.
    float residual_range = 0;
  };
  std::vector<Rivals> rivals;
};

/// Turns the distances in `products` into k'.
void ridge_differences(const RidgeTables& tables, Tile& tile);

/// Completes u and f in `solved`. Fills `novelty`, `logits`, and `probabilities` with the logits
/// of the point prediction.
void ridge_logits(const RidgeTables& tables, Tile& tile);

/// Adds to `counts`, and fills `more_novel`.
void ridge_sweep(const RidgeTables& tables, const Sweep& sweep, Tile& tile,
                 Panels<std::int32_t>& counts);

}  // namespace coverset::kernels
