#include "encoders/preprocessing.h"

#include <algorithm>

#include "coverset/limits.h"
#include "images/fundus.h"

namespace coverset {

namespace {

Picture in_grey(Picture picture) {
  for (auto pixel = picture.pixels.begin(); pixel != picture.pixels.end(); pixel += 3) {
    std::fill_n(pixel, 3, (pixel[0] * 19595 + pixel[1] * 38470 + pixel[2] * 7471 + 0x8000) >> 16);
  }
  return picture;
}

std::size_t offset_in(std::size_t margin, Preprocessing::Place place) {
  if (place == Preprocessing::Place::corner) return 0;
  return margin / 2 + (place == Preprocessing::Place::even_middle && margin % 4 == 3 ? 1 : 0);
}

Picture fitted(const Picture& picture, const Preprocessing& how) {
  using Fit = Preprocessing::Fit;
  const auto [width, height] = picture.size;
  Size target = how.scaled;
  if (how.fit != Fit::stretch) {
    // transformers and torchvision round the other side down.
    const std::size_t side =
        how.fit == Fit::short_side ? std::min(width, height) : std::max(width, height);
    target = {std::max<std::size_t>(width * how.scaled.width / side, 1),
              std::max<std::size_t>(height * how.scaled.height / side, 1)};
  }
  if (how.fit != Fit::long_side) {
    return resample(picture, target,
                    {how.crop, offset_in(target.width - how.crop.width, how.place),
                     offset_in(target.height - how.crop.height, how.place)},
                    how.filter);
  }
  const Picture small = resample(picture, target, {target}, how.filter);
  Picture padded{how.crop, std::vector<std::uint8_t>(3 * how.crop.width * how.crop.height)};
  const std::size_t left = offset_in(how.crop.width - target.width, how.place);
  const std::size_t top = offset_in(how.crop.height - target.height, how.place);
  for (std::size_t y = 0; y < target.height; ++y) {
    std::copy_n(&small.pixels[3 * y * target.width], 3 * target.width,
                &padded.pixels[3 * ((top + y) * how.crop.width + left)]);
  }
  return padded;
}

}  // namespace

bool Preprocessing::is_valid() const {
  const auto nested = [&](std::size_t input, std::size_t resized) {
    if (fit == Fit::long_side) std::swap(input, resized);
    return input > 0 && input <= resized && resized <= limits::tile_side;
  };
  return nested(crop.width, scaled.width) && nested(crop.height, scaled.height) &&
         std::ranges::min(deviation) > 0;
}

Picture Preprocessing::apply(const Picture& picture) const {
  const auto resized = [&](const Picture& part) {
    return grey ? fitted(in_grey(part), *this) : fitted(part, *this);
  };
  return fundus ? resized(cut_to_fundus(picture)) : resized(picture);
}

std::vector<float> Preprocessing::planes(const Picture& fitted) const {
  const std::size_t area = crop.width * crop.height;
  std::vector<float> all(3 * area);
  for (std::size_t c = 0; c < 3; ++c) {
    std::array<float, 256> by_level{};
    for (int level = 0; float& value : by_level)
      value = static_cast<float>((level++ * rescale - mean[c]) / deviation[c]);
    for (std::size_t i = 0; i < area; ++i) all[c * area + i] = by_level[fitted.pixels[3 * i + c]];
  }
  return all;
}

}  // namespace coverset
