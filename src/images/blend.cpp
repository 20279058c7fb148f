// Plain loops, which the compiler turns into each target's vectors.
#include "images/blend.h"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "images/blend.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace coverset::HWY_NAMESPACE {
namespace {

constexpr std::int32_t one_half = 1 << (weight_bits - 1);

HWY_INLINE void round_sums(const std::int32_t* HWY_RESTRICT sums, std::size_t count,
                           std::uint8_t* HWY_RESTRICT out) {
  for (std::size_t i = 0; i < count; ++i)
    out[i] = static_cast<std::uint8_t>(std::clamp((sums[i] + one_half) >> weight_bits, 0, 255));
}

void blend_pixels(const std::uint8_t* line, std::span<const Taps> taps, std::uint8_t* out) {
  // A pixel is taken with the next one's red, which fills a vector and is then overwritten.
  using Pixel [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = std::int32_t;
  const std::size_t first = taps.front().first;
  const std::size_t count = 3 * (taps.back().first + taps.back().weights.size() - first);
  std::vector<std::int32_t> wide(count + 3 * taps.size() + 2);
  std::copy_n(line + 3 * first, count, wide.data());
  std::int32_t* const sums = &wide[count + 1];
  for (std::int32_t* next = sums; const Taps& own : taps) {
    Pixel sum{};
    for (const std::int32_t* pixel = &wide[3 * (own.first - first)];
         const std::int32_t weight : own.weights)
      sum += *reinterpret_cast<const Pixel*>(std::exchange(pixel, pixel + 3)) * weight;
    *reinterpret_cast<Pixel*>(std::exchange(next, next + 3)) = sum;
  }
  round_sums(sums, 3 * taps.size(), out);
}

void blend_lines(const std::uint8_t* lines, const Taps& taps, std::span<std::uint8_t> out) {
  std::vector<std::int32_t> all(out.size());
  std::int32_t* HWY_RESTRICT const sums = all.data();
  for (const std::int32_t weight : taps.weights) {
    for (std::size_t i = 0; i < out.size(); ++i) sums[i] += lines[i] * weight;
    lines += out.size();
  }
  round_sums(sums, out.size(), out.data());
}

}  // namespace
}  // namespace coverset::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset {

HWY_EXPORT(blend_pixels);
HWY_EXPORT(blend_lines);

void blend_across(const std::uint8_t* line, std::span<const Taps> taps, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(blend_pixels)(line, taps, out);
}

void blend_down(const std::uint8_t* lines, const Taps& taps, std::span<std::uint8_t> out) {
  HWY_DYNAMIC_DISPATCH(blend_lines)(lines, taps, out);
}

}  // namespace coverset
#endif
