// Pillow's arithmetic: a filter widened when shrinking, weights of 22 bits, the horizontal pass
// first, and rounding to 8 bits after each pass.
#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <span>

#include "images/picture.h"

namespace coverset {
namespace {

constexpr int weight_bits = 22;
constexpr std::int32_t one_half = 1 << (weight_bits - 1);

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

/// The input pixels that make one output pixel.
struct Taps {
  std::size_t first;
  std::vector<std::int32_t> weights;
};

/// For `kept` pixels, from `start` on, of a line of `from` that is scaled to `to`.
std::vector<Taps> taps_for(std::size_t from, std::size_t to, std::size_t start, std::size_t kept,
                           Filter filter) {
  const double step = static_cast<double>(from) / static_cast<double>(to);
  const double widening = std::max(step, 1.0);
  const double reach = radius_of(filter) * widening;
  std::vector<Taps> all;
  for (std::size_t out = start; all.size() < kept; ++out) {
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

std::uint8_t rounded(std::int32_t sum) {
  return static_cast<std::uint8_t>(std::clamp((sum + one_half) >> weight_bits, 0, 255));
}

void blend_across(const std::uint8_t* line, const Taps& taps, std::uint8_t* out) {
  std::array<std::int32_t, 3> sums{};
  for (const std::uint8_t* pixel = line + 3 * taps.first;
       const std::int32_t weight : taps.weights) {
    for (std::int32_t& sum : sums) sum += *pixel++ * weight;
  }
  std::ranges::transform(sums, out, rounded);
}

void blend_down(const std::uint8_t* first_line, const Taps& taps, std::span<std::uint8_t> out) {
  std::vector<std::int32_t> sums(out.size());
  for (const std::uint8_t* value = first_line; const std::int32_t weight : taps.weights) {
    for (std::int32_t& sum : sums) sum += *value++ * weight;
  }
  std::ranges::transform(sums, out.begin(), rounded);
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
    for (std::size_t x = 0; x < crop.width; ++x) {
      blend_across(&picture.pixels[3 * y * picture.size.width], across[x],
                   &narrowed[(y - top) * line + 3 * x]);
    }
  }
  Picture result{crop, std::vector<std::uint8_t>(crop.height * line)};
  for (std::size_t y = 0; y < crop.height; ++y) {
    blend_down(&narrowed[(down[y].first - top) * line], down[y],
               std::span(result.pixels).subspan(y * line, line));
  }
  return result;
}

}  // namespace coverset
