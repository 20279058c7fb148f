// From pixels of any depth and channels to 8-bit RGB.
#include <algorithm>
#include <cstring>
#include <span>

#include "base/fail.h"
#include "coverset/formats.h"
#include "coverset/limits.h"
#include "images/picture.h"

namespace coverset {
namespace {

double first_rules_white(std::span<const std::uint16_t> samples) {
  const std::uint16_t brightest = std::ranges::max(samples);
  if (brightest > 4095) return 65535;
  return brightest > 255 ? 4095 : 255;
}

/// The mean of the brightest hundredth of the pixels, after the brightest thousandth. Unlike a
/// percentile, it has no step that one pixel could cross.
double white_of(std::span<const std::uint16_t> samples, std::size_t bands) {
  const std::size_t pixels = samples.size() / bands;
  std::vector<std::size_t> counts(65536);
  for (std::size_t i = 0; i < pixels; ++i)
    ++counts[std::ranges::max(samples.subspan(i * bands, bands))];

  const std::size_t first = std::min(std::max<std::size_t>(pixels / 1000, 1), pixels - 1);
  const std::size_t last = std::min(first + std::max<std::size_t>(pixels / 100, 8), pixels);
  std::size_t sum = 0;
  for (std::size_t rank = 0, value = counts.size(); rank < last;) {
    const std::size_t next = rank + counts[--value];
    sum += value * (std::clamp(next, first, last) - std::clamp(rank, first, last));
    rank = next;
  }
  return std::max(static_cast<double>(sum) / static_cast<double>(last - first), 1.0);
}

template <class Sample>
std::vector<Sample> in_rgb(const Pixels& image) {
  std::vector<Sample> rgb(3 * image.height * image.width);
  if (image.channels == 3) {
    std::memcpy(rgb.data(), image.bytes.data(), image.bytes.size());
    return rgb;
  }
  const std::size_t step = image.channels < 3 ? 0 : 1;
  for (std::size_t i = 0; i < rgb.size() / 3; ++i) {
    for (std::size_t c = 0; c < 3; ++c)
      std::memcpy(&rgb[3 * i + c], &image.bytes[(i * image.channels + c * step) * sizeof(Sample)],
                  sizeof(Sample));
  }
  return rgb;
}

}  // namespace

void check_pixels(std::int64_t width, std::int64_t height) {
  if (std::cmp_less_equal(width * height, limits::pixels)) return;
  fail("its {} x {} pixels exceed the limit of {}", width, height, limits::pixels);
}

Picture picture_of(const Pixels& image, std::size_t pixel_rules) {
  const auto& [height, width, channels, bits, bytes] = image;
  if ((bits != 8 && bits != 16) || bytes.empty() || channels > 4 ||
      std::max(height, width) > bytes.size() ||
      bytes.size() != height * width * channels * bits / 8) {
    fail("its {} bytes are not {} x {} pixels with {} channels of 8 or 16 bits", bytes.size(),
         height, width, channels);
  }
  check_pixels(static_cast<std::int64_t>(width), static_cast<std::int64_t>(height));
  if (bits == 8) return {{width, height}, in_rgb<std::uint8_t>(image)};
  const std::vector<std::uint16_t> samples = in_rgb<std::uint16_t>(image);
  const double scale = 255 / (pixel_rules == 1 ? first_rules_white(samples) : white_of(samples, 3));
  Picture picture{{width, height}, std::vector<std::uint8_t>(samples.size())};
  std::ranges::transform(samples, picture.pixels.begin(), [&](double value) {
    return static_cast<std::uint8_t>(std::min(scale * value + 0.5, 255.0));
  });
  return picture;
}

}  // namespace coverset
