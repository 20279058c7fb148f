#pragma once

#include <cstddef>
#include <string>

#include "coverset/formats.h"

namespace coverset {

struct JpegSize {
  std::size_t least_side;  ///< Of the longer side, like the next.
  std::size_t most_side;
  int quality;
};

/// A row's pixels, with none of its file's metadata. Empty if it cannot be read.
std::string jpeg_of(const ImageList& images, std::size_t row, const JpegSize& wanted);

inline std::string thumbnail(const ImageList& images, std::size_t row) {
  return jpeg_of(images, row, {.least_side = 1, .most_side = 192, .quality = 80});
}

}  // namespace coverset
