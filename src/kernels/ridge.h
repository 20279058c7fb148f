#pragma once

#include <cstddef>
#include <cstdint>
#include <numbers>
#include <vector>

#include "coverset/matrix.h"
#include "kernels/chunk.h"

// The symbols are those of docs/internals/methods.md.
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

  std::vector<std::size_t> group_ends;    ///< A group's rows are adjacent.
  std::span<const float> group_inverses;  ///< Each group's B, one after another.
  std::size_t ranked_groups = 0;          ///< The first so many. The others only train.

  std::size_t rows() const { return norms.size(); }
};

/// The rows that images are compared with, as a fit without each one's group scores them.
struct RidgeRanked {
  std::vector<std::int32_t> labels;
  std::vector<float> variances;  ///< B_ii.
  Matrix<float> residuals;       ///< e.
  /// Each class's odds against a row's label, by the logits gain x (Y - e) + o. Its own are 0.
  Matrix<float> left_out_odds;

  // What bounds a row's score. With o an image's fit without the row, the odds of class c move by
  // gain x pull x (o_label - o_c).
  /// A row's label, less each class's share of its odds: with f, that gives the mean move.
  Matrix<float> slopes;
  struct Rivals {
    float log_total = 0;      ///< Of its left-out odds.
    float largest_share = 0;  ///< Of any one class in that total.
    float residual_range = 0;
    float residual_slope = 0;  ///< Its slopes times its residuals.
  };
  std::vector<Rivals> rivals;
};

/// What takes the rows D out of the fit, for the rows R that are then ranked.
struct RidgeRemoval {
  std::vector<std::size_t> dropped;
  std::vector<std::size_t> ranked;
  std::vector<std::size_t> classes;  ///< Those of the whole fit that the part has.
  Matrix<float> changes;             ///< B = inverse(A_DD), then A_RD B, then a_D' B.
};

/// Turns the distances in `products` into k'.
void ridge_differences(const RidgeTables& tables, Chunk& chunk);

/// Completes u and f in `solved`. Fills `novelty`, `logits`, and `probabilities` with the logits
/// of the point prediction.
void ridge_logits(const RidgeTables& tables, Chunk& chunk);

/// Fills `more_novel`, by the sum of the variances in each block's fit and chunk.
void ridge_familiarity(std::span<const RidgeTables> fits, std::span<Chunk> blocks, Chunk& chunk);

/// Gives `part` the `solved`, `novelty` and `logits` of the fit without the dropped rows. Its
/// `solved` has only the ranked rows.
void ridge_remove(const RidgeRemoval& removal, Chunk& whole, Chunk& part);

/// Full conformal. Adds to `counts`, which are right for rows that are a group of their own.
void ridge_sweep(const RidgeRanked& ranked, const Sweep& sweep, Chunk& chunk,
                 Panels<std::int32_t>& counts);

/// The fits that the jackknife+ averages: one for each block.
struct RidgeAverage {
  std::span<const RidgeRanked> fits;
  std::span<Chunk> chunks;
  const RidgeRanked& mean;  ///< Of the fits' residuals.
  std::span<const std::size_t> group_ends;
};

/// Adds to `counts` the rows that score as high as each image, in the fit without their group.
void ridge_jackknife(const RidgeAverage& average, const Sweep& sweep, Chunk& chunk,
                     Panels<std::int32_t>& counts);

}  // namespace coverset::kernels
