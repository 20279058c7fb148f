#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coverset/matrix.h"

// Each SIMD lane is one new image, and loops run over support rows and classes. So no float is
// summed across lanes, no class needs padding, and an image's answer cannot depend on its
// neighbours. Logits in this folder are in bits (base 2), which saves a multiplication per exp.
namespace coverset::kernels {

/// The support is read from memory once for this many images.
inline constexpr std::size_t chunk_rows = 192;
inline constexpr std::size_t max_lanes = 16;

/// Exponentials saturate here, which leaves room to add up 10,000 of them and to scale the sum.
inline constexpr float exp2_range = 100;
/// Comparisons saturate well inside that range, so a saturated value ties and never loses.
inline constexpr float compared_range = 80;

/// What SAPS adds for each rank.
inline constexpr double saps_weight = 0.2;
/// Rounding in the logits cannot move top-k a little. This, times r, covers only that of r - U.
inline constexpr float top_k_sensitivity = 1e-3F;

template <class T>
using PerImage = std::array<T, chunk_rows>;

/// Rows x images. The columns of each `max_lanes` images are stored together, row after row.
template <class T>
class Panels {
 public:
  Panels() = default;
  /// An odd height keeps the panels in different cache sets.
  explicit Panels(std::size_t rows)
      : rows_(rows), height_(rows | 1), values_(chunk_rows / max_lanes * height_, max_lanes) {}

  std::size_t rows() const { return rows_; }
  T& operator()(std::size_t row, std::size_t image) { return values_.data()[offset(row, image)]; }
  const T& operator()(std::size_t row, std::size_t image) const {
    return values_.data()[offset(row, image)];
  }
  /// Zeroes at least that many images.
  void clear(std::size_t images) {
    std::fill_n(values_.data(), (images + max_lanes - 1) / max_lanes * height_ * max_lanes, T{});
  }

 private:
  std::size_t offset(std::size_t row, std::size_t image) const {
    return (image / max_lanes * height_ + row) * max_lanes + image % max_lanes;
  }

  std::size_t rows_ = 0;
  std::size_t height_ = 0;
  Matrix<T> values_;
};

/// One thread's workspace.
struct Chunk {
  Chunk(std::size_t width, std::size_t vectors, std::size_t classes)
      : unit(width), products(vectors), logits(classes), probabilities(classes) {}

  std::size_t size = 0;  ///< The images in use. The last is repeated to fill its vector.

  Panels<float> unit;      ///< Unit features, less the model's centre.
  Panels<float> products;  ///< Their dot products with the model's vectors.
  Panels<float> solved;    ///< A second product, if the model has one. For `ridge`, u and then f.
  Panels<float> logits;    ///< What a score sees.
  Panels<float> probabilities;
  PerImage<std::int32_t> best{};
  PerImage<std::int32_t> nearest{};  ///< See `distances`.
  PerImage<std::int32_t> sources{};  ///< Indices into the support's, or -1.
  PerImage<float> draws{};           ///< The score's U.
  /// Counts up to this are small. If the sweep skips, a label that has one is out of the set.
  PerImage<std::int32_t> hopeless_counts{};
  std::vector<float> scratch;

  // For a solver with FixedLogits, a row for each candidate.
  Panels<float> scales;
  Panels<float> changes;
  Panels<float> moved;  ///< The image's own logit y when the candidate is y.
  Panels<float> thresholds;
  Panels<float> ceilings;  ///< So few rows pass this that a threshold above it is hopeless.

  // `ridge` only.
  Panels<float> drifts;                 ///< RidgeRanked::slopes x f.
  PerImage<float> novelty{};            ///< q.
  PerImage<std::int32_t> more_novel{};  ///< Support rows whose own q is at least as large.

  // If it weighs blocks.
  std::vector<Chunk> blocks;
  Panels<std::int32_t> spare_counts;
};

/// How to compare a chunk's images with the support rows, for each candidate label.
struct Sweep {
  enum class Family { lac, aps, saps, top_k, margin, ordinal };
  Family family = Family::lac;
  float rank_penalty = 0;  ///< RAPS's addition to APS.
  /// Whether a row meets every candidate, or only its own label.
  bool all_candidates = false;
  /// Whether a count may be left too low once it is proved to be hopeless.
  bool skips = false;
  /// A row counts unless it scores lower than the image by more than this, in nats. A negative
  /// value counts only the rows that score clearly higher.
  float tolerance = 0;
  std::span<const std::int32_t> weights;  ///< What each support row adds to a count.
  std::span<const float> draws;           ///< Each support row's U.
  /// Each support row's source, if it meets only images from there.
  std::span<const std::int32_t> sources = {};
  /// Where each support row is counted for its own label, if not under that label. So the classes
  /// of one outcome are counted apart.
  std::span<const std::int32_t> slots = {};
  /// The labels whose counts are wanted. The others' may be left as they are.
  std::span<const std::int32_t> candidates = {};

  std::size_t slot(std::size_t row, std::size_t label) const {
    return slots.empty() ? label : static_cast<std::size_t>(slots[row]);
  }
};

/// Fills `size` and `unit`, in which blocks of those widths are equally long. False if a row or a
/// block is zero or not finite.
bool normalise(MatrixView<float> rows, std::span<const float> centre, Chunk& chunk,
               std::span<const std::size_t> blocks = {});
/// The same for one block alone, which starts at that column and is as wide as `centre`.
bool normalise_block(MatrixView<float> rows, std::size_t first, std::span<const float> centre,
                     Chunk& chunk);

/// Of each row's direction from `centre`. No row may be zero or not finite.
void squared_distances(MatrixView<float> rows, std::span<const float> centre, std::span<float> out);

/// Turns the first rows of `products` into distances from the `vectors`, of these squared lengths.
/// Fills `nearest`.
void distances(MatrixView<float> vectors, std::span<const float> norms, Chunk& chunk);

/// For a linear head: `logits` and `probabilities` become `products` plus each class's bias.
void add_bias(std::span<const float> bias, Chunk& chunk);

/// Turns the logits held in `probabilities` into their softmax, and fills `best`.
void softmax(Chunk& chunk);

/// The Highway targets that are compiled in and that this processor runs, best first.
std::vector<std::int64_t> targets();

}  // namespace coverset::kernels
