#pragma once

#include <span>
#include <string>

#include "coverset/dataset.h"

// The models' own part of features that also have inner layers.
namespace coverset {

inline constexpr std::string_view inner_suffix = ":inner";
inline constexpr std::string_view pooled_suffix = ":pooled";

/// The width of the own part, if rows of this width have those parts, and one to take. Otherwise 0.
std::size_t own_width(std::span<const EncoderSpan> parts, std::size_t width);
std::size_t own_width(const Schema& schema);

/// Whether it is the rows' own part that has this width.
inline bool is_own_width(const Schema& schema, std::size_t width) {
  return width > 0 && own_width(schema) == width;
}

// As the same encoders would have given them with no inner layers. `own_width` must be above 0.
Matrix<float> own_values(std::span<const EncoderSpan> parts, MatrixView<float> values);
Schema own_schema(Schema schema);
Dataset own_features(const Schema& schema, const Rows& rows);

}  // namespace coverset
