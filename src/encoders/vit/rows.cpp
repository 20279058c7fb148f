#include "encoders/vit/rows.h"

#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "encoders/vit/rows.cpp"
#include <hwy/foreach_target.h>

#include "encoders/vit/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::vit::HWY_NAMESPACE {
namespace {

constexpr std::size_t chains = 64;

void standardise_row(const float* row, std::size_t width, float epsilon, float* out) {
  const std::size_t whole = width / chains * chains;
  float sum = total_of<chains>(whole, [&](std::size_t i) HWY_ATTR { return load(row + i); });
  for (std::size_t i = whole; i < width; ++i) sum += row[i];
  const float mean = sum / static_cast<float>(width);
  float squares = total_of<chains>(whole, [&](std::size_t i) HWY_ATTR {
    const Vec centred = load(row + i) - all(mean);
    return centred * centred;
  });
  for (std::size_t i = whole; i < width; ++i) squares += (row[i] - mean) * (row[i] - mean);
  const Vec factor = all(1 / std::sqrt(squares / static_cast<float>(width) + epsilon));
  for (std::size_t i = 0; i < padded(width); i += lanes)
    store((load(row + i) - all(mean)) * factor, out + i);
}

/// Each activation is x sigmoid(x p(x^2)) for some polynomial p, whose lowest term comes first.
template <std::size_t Terms>
HWY_INLINE void activate_by(std::array<float, Terms> terms, const float* row, const float* gates,
                            std::size_t width, float* out) {
  for (float& term : terms) term *= -bits_per_nat;
  // Each step takes several vectors, or its long chain of dependent instructions would stall.
  constexpr std::size_t vectors = 8;
  for (std::size_t start = 0; start < width; start += vectors * lanes) {
    const auto x = [&](std::size_t v) HWY_ATTR { return load(row + start + v * lanes); };
    std::array<Vec, vectors> slopes;
    HWY_UNROLL(8)
    for (Vec& slope : slopes) slope = all(terms.back());
    HWY_UNROLL(8)
    for (std::size_t k = Terms - 1; k > 0; --k) {
      HWY_UNROLL(8)
      for (std::size_t v = 0; v < vectors; ++v)
        slopes[v] = hn::MulAdd(slopes[v], x(v) * x(v), all(terms[k - 1]));
    }
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < vectors; ++v) slopes[v] = exp2(x(v) * slopes[v]);
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < vectors; ++v) slopes[v] = x(v) / (all(1) + slopes[v]);
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < vectors; ++v) store(slopes[v], out + start + v * lanes);
  }
  for (std::size_t i = 0; gates != nullptr && i < width; i += lanes)
    store(load(out + i) * load(gates + i), out + i);
}

void activate_row(Activation activation, const float* row, const float* gates, std::size_t width,
                  float* out) {
  switch (activation) {
    case Activation::gelu:  // A minimax fit, within 1e-7 of x Phi(x).
      return activate_by<7>({1.59576845F, 0.0726685673F, -6.62613602e-5F, -1.10479879e-4F,
                             7.93815343e-6F, -2.6688835e-7F, 3.61112273e-9F},
                            row, gates, width, out);
    case Activation::tanh_gelu:
      return activate_by<2>({1.59576912F, 1.59576912F * 0.044715F}, row, gates, width, out);
    case Activation::quick_gelu:
      return activate_by<1>({1.702F}, row, gates, width, out);
    case Activation::silu:
      return activate_by<1>({1}, row, gates, width, out);
  }
}

using Group = std::array<Vec, rotation_width / lanes>;

/// The butterflies between lanes that are `Distance` apart, and then the wider ones.
template <std::size_t Distance = 1>
HWY_INLINE void rotate_lanes(Group& group) {
  if constexpr (Distance < lanes) {
    const IntVec lane = hn::Iota(Ints{}, 0);
    const auto partner = hn::IndicesFromVec(Floats{}, hn::Xor(lane, all_ints(Distance)));
    const Mask is_second = hn::RebindMask(Floats{}, hn::TestBit(lane, all_ints(Distance)));
    const Vec sign = hn::IfThenElse(is_second, all(-1), all(1));
    HWY_UNROLL(16)
    for (Vec& values : group)
      values = hn::MulAdd(values, sign, hn::TableLookupLanes(values, partner));
    rotate_lanes<2 * Distance>(group);
  }
}

float rotate_row(const float* row, Balance balance, std::size_t width, float* out) {
  constexpr std::size_t vectors = rotation_width / lanes;
  std::array largest{all(0), all(0), all(0), all(0)};
  for (std::size_t start = 0; start < width; start += rotation_width) {
    Group group;
    HWY_UNROLL(16)
    for (std::size_t v = 0; v < vectors; ++v) {
      const std::size_t i = start + v * lanes;
      group[v] = (load(row + i) - load(balance.centres + i)) * load(balance.gains + i);
    }
    rotate_lanes(group);
    HWY_UNROLL(4)
    for (std::size_t distance = 1; distance < vectors; distance *= 2) {
      HWY_UNROLL(16)
      for (std::size_t v = 0; v < vectors; ++v) {
        if ((v & distance) != 0) continue;
        const Vec first = group[v];
        group[v] = first + group[v + distance];
        group[v + distance] = first - group[v + distance];
      }
    }
    HWY_UNROLL(16)
    for (std::size_t v = 0; v < vectors; ++v) {
      store(group[v], out + start + v * lanes);
      largest[v % 4] = hn::Max(largest[v % 4], hn::Abs(group[v]));
    }
  }
  return largest_of(hn::Max(hn::Max(largest[0], largest[1]), hn::Max(largest[2], largest[3])));
}

void add_row(const float* row, float factor, std::size_t width, float* sum) {
  for (std::size_t i = 0; i < width; i += lanes)
    store(hn::MulAdd(load(row + i), all(factor), load(sum + i)), sum + i);
}

void add_row_moments(const float* row, const float* origin, std::array<float, 3> weights,
                     std::size_t width, float* sums) {
  for (std::size_t i = 0; i < width; i += lanes) {
    const Vec gap = load(row + i) - load(origin + i);
    const auto add = [&](std::size_t kind, Vec factor) HWY_ATTR {
      float* const sum = sums + kind * width + i;
      store(hn::MulAdd(gap, factor, load(sum)), sum);
    };
    for (std::size_t kind = 0; kind < weights.size(); ++kind) add(kind, all(weights[kind]));
    add(weights.size(), gap * all(weights[0]));
  }
}

float row_largest(const float* row, std::size_t width) {
  Vec largest = all(0);
  for (std::size_t i = 0; i < width; i += lanes) largest = hn::Max(largest, hn::Abs(load(row + i)));
  return largest_of(largest);
}

void row_remainders(float* row, float factor, std::size_t width) {
  for (std::size_t i = 0; i < width; i += lanes) {
    const Vec whole = hn::BitCast(Floats{}, nearest(load(row + i), factor)) - all(rounding_shift);
    store(hn::MulSub(load(row + i), all(factor), whole), row + i);
  }
}

float row_length(const float* row, std::size_t width) {
  return std::sqrt(total_of<chains>(
      width, [&](std::size_t i) HWY_ATTR { return load(row + i) * load(row + i); }));
}

void row_to_bytes(const float* row, float factor, std::size_t width, std::uint8_t* out) {
  const hn::Rebind<std::uint8_t, Floats> bytes;
  for (std::size_t i = 0; i < width; i += lanes) {
    hn::StoreU(hn::TruncateTo(bytes, nearest(load(row + i), factor, byte_zero)), bytes, out + i);
  }
}

void row_to_shorts(const float* row, float factor, std::size_t width, std::int16_t* out) {
  for (std::size_t i = 0; i < width; i += lanes) store_scaled(load(row + i), factor, out + i);
}

}  // namespace
}  // namespace coverset::vit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::vit {

HWY_EXPORT(standardise_row);
HWY_EXPORT(activate_row);
HWY_EXPORT(rotate_row);
HWY_EXPORT(add_row);
HWY_EXPORT(add_row_moments);
HWY_EXPORT(row_largest);
HWY_EXPORT(row_remainders);
HWY_EXPORT(row_length);
HWY_EXPORT(row_to_bytes);
HWY_EXPORT(row_to_shorts);

void standardise(const float* row, std::size_t width, float epsilon, float* out) {
  HWY_DYNAMIC_DISPATCH(standardise_row)(row, width, epsilon, out);
}

void activate(Activation activation, const float* row, const float* gates, std::size_t width,
              float* out) {
  HWY_DYNAMIC_DISPATCH(activate_row)(activation, row, gates, width, out);
}

float rotate(const float* row, Balance balance, std::size_t width, float* out) {
  return HWY_DYNAMIC_DISPATCH(rotate_row)(row, balance, width, out);
}

void add_multiple(const float* row, float factor, std::size_t width, float* sum) {
  HWY_DYNAMIC_DISPATCH(add_row)(row, factor, width, sum);
}

void add_moments(const float* row, const float* origin, std::array<float, 3> weights,
                 std::size_t width, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_row_moments)(row, origin, weights, width, sums);
}

float largest_in(const float* row, std::size_t width) {
  return HWY_DYNAMIC_DISPATCH(row_largest)(row, width);
}

void keep_remainders(float* row, float factor, std::size_t width) {
  HWY_DYNAMIC_DISPATCH(row_remainders)(row, factor, width);
}

float length_of(const float* row, std::size_t width) {
  return HWY_DYNAMIC_DISPATCH(row_length)(row, width);
}

void round_to_bytes(const float* row, float factor, std::size_t width, std::uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(row_to_bytes)(row, factor, width, out);
}

void round_to_shorts(const float* row, float factor, std::size_t width, std::int16_t* out) {
  HWY_DYNAMIC_DISPATCH(row_to_shorts)(row, factor, width, out);
}

}  // namespace coverset::vit
#endif
