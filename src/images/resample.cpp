// Pillow's arithmetic: a filter widened when shrinking, weights of 22 bits, the horizontal pass
// first, and rounding to 8 bits after each pass.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "images/blend.h"
#include "images/picture.h"

namespace coverset {
namespace {

double radius_of(Filter filter) {
  if (filter == Filter::bilinear) return 1;
  return filter == Filter::bicubic ? 2 : 3;
}

double sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

double weight_at(Filter filter, double x) {
  x = std::abs(x);
  if (x >= radius_of(filter)) return 0;
  if (filter == Filter::bilinear) return 1 - x;
  if (filter == Filter::lanczos) return sinc(x) * sinc(x / 3);
  // Keys' cubic with a = -1/2.
  return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * -0.5;
}

/// For `kept` pixels, from `start` on, of a line of `from` that is scaled to `to`.
std::vector<Taps> taps_for(std::size_t from, std::size_t to, std::size_t start, std::size_t kept,
                           Filter filter) {
  const double step = static_cast<double>(from) / static_cast<double>(to);
  const double widening = std::max(step, 1.0);
  const double reach = radius_of(filter) * widening;
  std::vector<Taps> all;
  for (std::size_t out = start; all.size() < kept; ++out) {
    if (from == to) {
      all.push_back({out, {1 << weight_bits}});
      continue;
    }
    const double centre = (static_cast<double>(out) + 0.5) * step;
    const auto first = static_cast<std::size_t>(std::max(std::floor(centre - reach + 0.5), 0.0));
    const auto end = std::min(static_cast<std::size_t>(std::floor(centre + reach + 0.5)), from);
    std::vector<double> weights;
    for (std::size_t in = first; in < end; ++in) {
      weights.push_back(
          weight_at(filter, (static_cast<double>(in) - centre + 0.5) * (1 / widening)));
    }
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    Taps& taps = all.emplace_back(Taps{first, {}});
    for (const double weight : weights) {
      taps.weights.push_back(
          static_cast<std::int32_t>(std::lround(weight / total * (1 << weight_bits))));
    }
  }
  return all;
}

}  // namespace

Picture resample(const Picture& picture, Size scaled, Crop part, Filter filter) {
  const Size crop = part.size;
  const auto across = taps_for(picture.size.width, scaled.width, part.left, crop.width, filter);
  const auto down = taps_for(picture.size.height, scaled.height, part.top, crop.height, filter);
  const std::size_t top = down.front().first;
  const std::size_t bottom = down.back().first + down.back().weights.size();
  const std::size_t line = 3 * crop.width;

  std::vector<std::uint8_t> narrowed((bottom - top) * line);
  for (std::size_t y = top; y < bottom; ++y) {
    const std::uint8_t* const from = &picture.pixels[3 * y * picture.size.width];
    std::uint8_t* const to = &narrowed[(y - top) * line];
    if (scaled.width == picture.size.width) {
      std::copy_n(from + 3 * part.left, line, to);
    } else {
      blend_across(from, across, to);
    }
  }
  if (scaled.height == picture.size.height) return {crop, std::move(narrowed)};
  Picture result{crop, std::vector<std::uint8_t>(crop.height * line)};
  for (std::size_t y = 0; y < crop.height; ++y) {
    blend_down(&narrowed[(down[y].first - top) * line], down[y],
               std::span(result.pixels).subspan(y * line, line));
  }
  return result;
}

}  // namespace coverset
