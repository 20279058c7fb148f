#include "images/preprocessing.h"

#include <algorithm>

namespace coverset {

bool Preprocessing::is_valid() const {
  constexpr std::size_t longest_side = 8192;
  const Size least = short_side > 0 ? Size{short_side, short_side} : scaled;
  return crop.width > 0 && crop.width <= least.width && least.width <= longest_side &&
         crop.height > 0 && crop.height <= least.height && least.height <= longest_side &&
         std::ranges::min(deviation) > 0;
}

std::vector<float> Preprocessing::apply(const Picture& picture) const {
  Size target = scaled;
  if (short_side > 0) {
    // transformers rounds the long side down.
    const std::size_t shorter = std::min(picture.size.width, picture.size.height);
    target = {picture.size.width * short_side / shorter,
              picture.size.height * short_side / shorter};
  }
  const Picture input = resample(picture, target, crop, filter);
  const std::size_t area = crop.width * crop.height;
  std::vector<float> planes(3 * area);
  for (std::size_t c = 0; c < 3; ++c) {
    for (std::size_t i = 0; i < area; ++i) {
      planes[c * area + i] =
          static_cast<float>((input.pixels[3 * i + c] * rescale - mean[c]) / deviation[c]);
    }
  }
  return planes;
}

}  // namespace coverset
