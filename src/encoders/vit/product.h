// The products that are not oneDNN's: those of shorts, which it lacks; attention's, which are too
// small for it; and those of bytes where rescaling in the same pass makes ours the quicker.
#pragma once

#include <cstddef>
#include <cstdint>

#include "encoders/vit/architecture.h"

namespace coverset::vit {

/// A product's outputs are a multiple of this.
inline constexpr std::size_t column_group = 16;
inline constexpr std::size_t widest_panel = 64;

/// The right side of a product is stored as whole panels of this many columns, a power of two that
/// depends on the processor. A word of 32 bits holds a column's next float, 2 shorts or 4 bytes.
std::size_t panel_width();

/// The place of a column's entry k, among panels of T.
template <class T>
constexpr std::size_t in_panels(std::size_t column, std::size_t k, std::size_t inputs,
                                std::size_t panel) {
  constexpr std::size_t per_word = 4 / sizeof(T);
  const std::size_t within = column & (panel - 1);
  return (column - within) * inputs + k / per_word * per_word * panel + within * per_word +
         k % per_word;
}

/// A product's result is (sum + offset) x the row's scale x the column's scale + bias.
struct Rescaling {
  const float* row_scales;
  const std::int32_t* offsets;  ///< Only for integers.
  const float* scales;
  const float* biases;
  std::size_t stride;  ///< Of the output's rows.
  bool adds = false;   ///< To what the output holds.
  /// Bytes of the same shape as the right side, to fetch from memory meanwhile.
  const std::int8_t* needed_next = nullptr;
};

/// The inputs fill whole words. Sums of integers
/// are exact, unless they overflow.
void multiply(const float* rows, const float* panels, LayerShape shape, const Rescaling& how,
              float* out);
void multiply(const std::int16_t* rows, const std::int16_t* panels, LayerShape shape,
              const Rescaling& how, float* out);
void multiply(const std::uint8_t* rows, const std::int8_t* panels, LayerShape shape,
              const Rescaling& how, float* out);

/// The same for sums that were taken elsewhere, which may be in `out`. They ignore the stride.
/// Floats get only the biases.
void rescale(const std::int32_t* sums, LayerShape shape, const Rescaling& how, float* out);
void add_biases(const float* sums, LayerShape shape, const Rescaling& how, float* out);

/// Whether `multiply` has AVX-512's instruction for bytes.
bool multiplies_bytes_quickly();

/// A mask of Highway's targets that can run here. These products have one more than the other
/// kernels.
std::int64_t product_targets();

}  // namespace coverset::vit
