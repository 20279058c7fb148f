#pragma once

#include <cstddef>
#include <cstdint>

#include "images/picture.h"

namespace coverset::vit {

/// So many pictures in a row show each style once.
inline constexpr std::size_t probe_styles = 8;

/// A synthetic picture, which is the same on every machine.
Picture probe_picture(std::uint32_t index, Size size);

}  // namespace coverset::vit
