#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "images/picture.h"

namespace coverset {

/// The samples of a DICOM frame, in two bytes each if `bits` is over 8. Throws InputError, with the
/// cause alone, unless it has this shape.
std::vector<std::byte> read_jpeg_2000(std::string_view stream, Size size, std::size_t channels,
                                      std::size_t bits);

}  // namespace coverset
