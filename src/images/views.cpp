#include <algorithm>

#include "images/picture.h"

namespace coverset {

Picture view_of(const Picture& picture, std::size_t view) {
  const auto [width, height] = picture.size;
  const bool half_turn = (view & 1) != 0;
  const bool quarter_turn = (view & 2) != 0;
  const bool mirrored = (view & 4) != 0;
  const bool right_to_left = half_turn != mirrored;
  const bool bottom_to_top = half_turn != quarter_turn;
  Picture seen{quarter_turn ? Size{height, width} : picture.size,
               std::vector<std::uint8_t>(picture.pixels.size())};
  for (std::size_t y = 0; y < height; ++y) {
    const std::size_t down = bottom_to_top ? height - 1 - y : y;
    for (std::size_t x = 0; x < width; ++x) {
      const std::size_t across = right_to_left ? width - 1 - x : x;
      const std::size_t place = quarter_turn ? across * height + down : down * width + across;
      std::copy_n(&picture.pixels[3 * (y * width + x)], 3, &seen.pixels[3 * place]);
    }
  }
  return seen;
}

}  // namespace coverset
