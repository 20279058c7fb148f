#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "coverset/matrix.h"
#include "coverset/options.h"
#include "kernels/chunk.h"

namespace coverset::kernels {

/// What the support's logits are made of, for a solver in which an image changes none but its
/// candidate's column. Row i's logit c is scale x dots(i, c) / lengths[c], in bits. For an image
/// whose product with the row is a, candidate y makes logit y into
///   chunk.scales[y] x (dots(i, y) + weight x a + chunk.changes[y] x text_dots(i, y)).
struct FixedParts {
  std::span<const std::int32_t> labels;
  MatrixView<double> dots;
  std::span<const float> lengths;
  float scale = 1;
  float weight = 1;
  MatrixView<double> text_dots = {};  ///< Optional.
};

/// So many neighbours in the order of the scores share one bound.
inline constexpr std::size_t strip_rows = max_lanes;

/// Those parts, tabulated as the options' score and guarantee read them, and in no other way.
struct FixedLogits {
  FixedLogits() = default;
  FixedLogits(const FixedParts& parts, const FitOptions& options);

  /// With room for a sweep, if there are any rows.
  Chunk make_chunk(std::size_t width, std::size_t vectors, std::size_t classes) const;

  float weight = 1;
  bool has_text = false;
  std::vector<std::int32_t> labels;
  // Each row's entries for its own label.
  std::vector<float> own_logits;
  std::vector<float> own_dots;
  std::vector<float> own_text_dots;
  std::vector<float> log_totals;  ///< The log of the other classes' summed odds against it.

  // For the scores that look at every class: rows x classes.
  Matrix<float> dots;
  Matrix<float> text_dots;
  Matrix<float> log_odds;  ///< Logit c, less the row's own.
  Matrix<float> odds;      ///< 2 to that power.

  // For LAC when every row meets every candidate. For each block of rows and then each candidate,
  // `by_label` has a row of each Entry, so that a sweep reads it from front to back.
  enum Entry : std::size_t {
    dot,
    log_rest,  ///< The log total without the candidate's class.
    text_dot
  };
  std::size_t blocks() const { return (labels.size() + block_rows() - 1) / block_rows(); }
  std::size_t entries() const { return has_text ? 3 : 2; }
  std::size_t block_rows() const { return by_label.cols(); }
  Matrix<float> by_label;
  /// The rows of the blocks, by their log total. So most strips lie wholly to one side of a
  /// threshold.
  std::vector<std::size_t> order;
  std::span<const std::size_t> rows_of(std::size_t block) const {
    const auto rest = std::span(order).subspan(block * block_rows());
    return rest.first(std::min(rest.size(), block_rows()));
  }

  // For the bounds of strips-inl.h.
  /// What a strip's rows of other classes have for one candidate.
  struct Strip {
    float least_dot = HUGE_VALF;
    float most_dot = -HUGE_VALF;
    float share = 0;  ///< The candidate's largest share of a row's total.
  };
  /// Of a block. The whole block comes after them, as one more.
  std::size_t strips() const { return block_rows() / strip_rows; }
  Matrix<Strip> by_strip;     ///< A row for each block and then each candidate.
  std::vector<float> scales;  ///< Each class's before an image moves it.
  float largest_logit = 0;    ///< In magnitude, as is the next.
  float largest_text_dot = 0;
};

/// Adds to `counts`. The chunk needs its `scales` and `moved` and, with text dots, its `changes`.
void sweep_fixed(const FixedLogits& fixed, const Sweep& sweep, Chunk& chunk,
                 Panels<std::int32_t>& counts);

/// Its part for LAC.
void sweep_fixed_lac(const FixedLogits& fixed, const Sweep& sweep, Chunk& chunk,
                     Panels<std::int32_t>& counts);

}  // namespace coverset::kernels
