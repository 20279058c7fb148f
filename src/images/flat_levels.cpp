#include "images/flat_levels.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>

namespace coverset {

Levels levels_of(const Picture& picture) {
  const std::size_t width = picture.size.width;
  const auto grey = [&](std::size_t i) {
    const std::uint8_t* const rgb = &picture.pixels[3 * i];
    return (rgb[0] + 2 * rgb[1] + rgb[2]) / 4;
  };
  // How many pixels have each level, and how many of them share it with two neighbours.
  std::array<std::size_t, 256> all{};
  std::array<std::size_t, 256> even{};
  int darkest = 255;
  int brightest = 0;
  for (std::size_t i = 0; i < width * picture.size.height; ++i) {
    const int level = grey(i);
    ++all[level];
    if (i >= width && level == grey(i - 1) && level == grey(i - width)) ++even[level];
    darkest = std::min(darkest, level);
    brightest = std::max(brightest, level);
  }
  const int range = brightest - darkest;
  if (range <= 0) return Levels::blank;

  // The ground is set aside, since a scan's black surround is as flat as a mask's.
  const auto commonest = static_cast<int>(std::ranges::max_element(all) - all.begin());
  std::size_t ground = 0;
  std::size_t clean_ground = 0;
  for (int level = darkest; level <= brightest; ++level) {
    const int distance = std::abs(level - commonest);
    if (8 * distance > range) continue;
    ground += all[level];
    if (32 * distance <= range) clean_ground += all[level];
    all[level] = even[level] = 0;
  }
  const std::size_t figure = std::reduce(all.begin(), all.end());
  constexpr std::size_t few = 16;
  std::ranges::sort(even, std::greater());
  const bool in_patches = 2 * std::reduce(even.begin(), even.begin() + few) >= figure;
  // A thin or blurred shape has few even pixels, but many still have the level it was drawn in.
  const bool in_one_ink = 3 * std::ranges::max(all) >= figure && 4 * clean_ground >= 3 * ground;
  return in_patches || in_one_ink ? Levels::flat : Levels::shaded;
}

}  // namespace coverset
