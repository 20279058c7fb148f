#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "coverset/matrix.h"

// Each SIMD lane is one new image, and loops run over support rows and classes. So nothing is
// summed across lanes, no class needs padding, and an image's answer cannot depend on its
// neighbours. Logits in this folder are in bits (base 2), which saves a multiplication per exp.
namespace coverset::kernels {

/// The BLAS multiplies this many rows, however many are in use, because its rounding can depend
/// on the shape. Every micro-kernel's width divides it.
inline constexpr std::size_t tile_rows = 192;
inline constexpr std::size_t max_lanes = 16;
/// An odd number of cache lines, so that walking down a column uses every cache set.
inline constexpr std::size_t tile_stride = tile_rows + max_lanes;

/// Exponentials saturate here, which leaves room to add up 10,000 of them and to scale the sum.
inline constexpr float exp2_range = 100;
/// Comparisons saturate well inside that range, so a saturated value ties and never loses.
inline constexpr float compared_range = 80;

/// What SAPS adds for each rank.
inline constexpr double saps_weight = 0.2;
/// Rounding in the logits cannot move top-k a little. This, times r, covers only that of r - U.
inline constexpr float top_k_sensitivity = 1e-3F;

template <class T>
using PerImage = std::array<T, tile_stride>;

/// One thread's workspace. In matrices that are `tile_stride` wide, a column is an image.
struct Tile {
  Tile(std::size_t width, std::size_t vectors, std::size_t classes);

  /// Images take the places from `begin` to `end`. See blas::margin for why `begin` may not be 0.
  std::size_t begin;
  std::size_t end = 0;

  Matrix<float> unit;           ///< A row for each place: unit features, less the model's centre.
  PerImage<float> norms{};      ///< Their squared lengths.
  Matrix<float> products;       ///< Their dot products with the model's vectors.
  Matrix<float> logits;         ///< Classes x stride: what a score sees.
  Matrix<float> probabilities;  ///< Classes x stride.
  PerImage<std::int32_t> best{};
  PerImage<std::int32_t> sources{};  ///< Indices into the support's, or -1.
  PerImage<float> draws{};           ///< The score's U.
  std::vector<float> scratch;
  /// For each of the two products below, once known: whether a few images can do with a narrow one.
  std::array<std::optional<bool>, 2> narrow_is_same;

  // `ridge` only.
  Matrix<float> solved;                 ///< u, then f.
  PerImage<std::int32_t> nearest{};     ///< The closest support row.
  PerImage<float> novelty{};            ///< q.
  PerImage<std::int32_t> more_novel{};  ///< Support rows whose own q is at least as large.
};

/// How to compare a tile's images with the support rows, for each candidate label.
struct Sweep {
  enum class Family { lac, aps, saps, top_k, margin };
  Family family = Family::lac;
  float rank_penalty = 0;  ///< RAPS's addition to APS.
  /// Whether a row meets every candidate, or only its own label.
  bool all_candidates = false;
  /// A row counts unless it is less strange than the image by more than this, in nats. A negative
  /// value counts only the rows that are clearly stranger.
  float tolerance = 0;
  std::span<const std::int32_t> weights;  ///< What each support row adds to a count.
  std::span<const float> draws;           ///< Each support row's U.
  /// Each support row's source, if it meets only images from there.
  std::span<const std::int32_t> sources = {};
};

/// Fills `end`, `unit` and `norms`. False if a row is zero or not finite.
bool normalise(MatrixView<float> rows, std::span<const float> centre, Tile& tile);

/// products = vectors x unit'.
void multiply_units(MatrixView<float> vectors, Tile& tile);
/// solved = solver x products.
void multiply_products(MatrixView<float> solver, Tile& tile);

/// Of each row's direction from `centre`. No row may be zero or not finite.
void squared_distances(MatrixView<float> rows, std::span<const float> centre, std::span<float> out);

/// For a linear head: `logits` and `probabilities` become `products` plus each class's bias.
void add_bias(std::span<const float> bias, Tile& tile);

/// Turns the logits held in `probabilities` into their softmax, and fills `best`.
void softmax(Tile& tile);

/// The Highway targets that are compiled in and that this processor runs, best first.
std::vector<std::int64_t> targets();

}  // namespace coverset::kernels
