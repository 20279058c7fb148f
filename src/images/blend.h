// The two passes of resampling, in Pillow's arithmetic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace coverset {

inline constexpr int weight_bits = 22;

/// The input pixels that make one output pixel.
struct Taps {
  std::size_t first;
  std::vector<std::int32_t> weights;
};

/// Makes an RGB pixel for each of the taps, from a line of such pixels.
void blend_across(const std::uint8_t* line, std::span<const Taps> taps, std::uint8_t* out);
/// From lines that are each as long as `out`, of which the first is the first tap's.
void blend_down(const std::uint8_t* lines, const Taps& taps, std::span<std::uint8_t> out);

}  // namespace coverset
