// The arithmetic around the products. A row's width is a multiple of `rotation_width`, unless
// stated. The steps between two products run on one row at a time, while it is in the first cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "encoders/vit/architecture.h"

namespace coverset::vit {

/// A layer norm with no weights, for any width. Both rows have padding, which stays finite.
void standardise(const float* row, std::size_t width, float epsilon, float* out);

/// If there are `gates`, each result is multiplied by its own.
void activate(Activation activation, const float* row, const float* gates, std::size_t width,
              float* out);

/// What is done to each channel before rounding: (value - centre) x gain.
struct Balance {
  const float* centres;
  const float* gains;
};

/// Balances the row, and multiplies each group of `rotation_width` by Sylvester's Hadamard matrix
/// of ones and minus ones. Gives the largest magnitude. Every target gives the same bits.
float rotate(const float* row, Balance balance, std::size_t width, float* out);

void add_multiple(const float* row, float factor, std::size_t width, float* sum);
/// With d = row - origin: adds d times each weight to a row of `sums`, and d^2 times the first
/// weight to a fourth.
void add_moments(const float* row, const float* origin, std::array<float, 3> weights,
                 std::size_t width, float* sums);
float largest_in(const float* row, std::size_t width);
float length_of(const float* row, std::size_t width);

/// The nearest integers to row x factor. Bytes have `byte_zero` added.
inline constexpr std::int32_t byte_zero = 128;
void round_to_bytes(const float* row, float factor, std::size_t width, std::uint8_t* out);
void round_to_shorts(const float* row, float factor, std::size_t width, std::int16_t* out);

/// In place: row x factor, less those integers.
void keep_remainders(float* row, float factor, std::size_t width);

}  // namespace coverset::vit
