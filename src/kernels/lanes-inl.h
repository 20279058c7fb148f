// Vector types and arithmetic. Like every -inl.h file, it is compiled once for each target.
#if defined(COVERSET_KERNELS_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_LANES_INL_H
#undef COVERSET_KERNELS_LANES_INL_H
#else
#define COVERSET_KERNELS_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "kernels/chunk.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, max_lanes>;
using Ints = hn::RebindToSigned<Floats>;
using Vec = hn::Vec<Floats>;
using IntVec = hn::Vec<Ints>;
using Mask = hn::Mask<Floats>;

constexpr std::size_t lanes = hn::MaxLanes(Floats{});
constexpr float bits_per_nat = std::numbers::log2e_v<float>;

HWY_INLINE Vec all(float value) { return hn::Set(Floats{}, value); }
HWY_INLINE Vec load(const float* at) { return hn::LoadU(Floats{}, at); }
HWY_INLINE void store(Vec value, float* at) { hn::StoreU(value, Floats{}, at); }

HWY_INLINE float sum_of(Vec values) { return hn::GetLane(hn::SumOfLanes(Floats{}, values)); }

/// The lanes past `count` are 0.
HWY_INLINE Vec load_first(const float* at, std::size_t count) {
  if (count >= lanes) return load(at);
  std::array<float, lanes> padded{};
  std::copy_n(at, count, padded.begin());
  return load(padded.data());
}

HWY_INLINE void store_first(Vec value, float* at, std::size_t count) {
  if (count >= lanes) return store(value, at);
  std::array<float, lanes> padded{};
  store(value, padded.data());
  std::copy_n(padded.begin(), count, at);
}

HWY_INLINE IntVec all_ints(std::size_t value) {
  return hn::Set(Ints{}, static_cast<std::int32_t>(value));
}

HWY_INLINE IntVec add_where(Mask mask, IntVec sum, IntVec amount) {
  return hn::IfThenElse(hn::RebindMask(Ints{}, mask), sum + amount, sum);
}

/// 2^x within 3e-6 on [-1/2, 1/2], by a minimax fit, and exactly 1 at 0.
HWY_INLINE Vec exp2_near_zero(Vec x) {
  Vec power = hn::MulAdd(all(0.0095828664F), x, all(0.055906459F));
  power = hn::MulAdd(power, x, all(0.24024099F));
  power = hn::MulAdd(power, x, all(0.69312419F));
  return hn::MulAdd(power, x, all(1));
}

HWY_INLINE Vec exp2(Vec x) {
  x = hn::Clamp(x, all(-exp2_range), all(exp2_range));
  // Adding 1.5 x 2^23 rounds to an integer and leaves it in the low bits.
  const Vec shifted = x + all(0x1.8p23F);
  const Vec power = exp2_near_zero(x - (shifted - all(0x1.8p23F)));
  return hn::BitCast(Floats{},
                     hn::BitCast(Ints{}, power) + hn::ShiftLeft<23>(hn::BitCast(Ints{}, shifted)));
}

/// A vector for each class or support row: the same images in each.
struct Column {
  float* data;
  std::size_t stride;

  HWY_INLINE Vec operator[](std::size_t i) const { return load(data + i * stride); }
  HWY_INLINE void set(std::size_t i, Vec value) const { store(value, data + i * stride); }
  HWY_INLINE float& at(std::size_t i, std::size_t lane) const { return data[i * stride + lane]; }
  HWY_INLINE Column from(std::size_t i) const { return {data + i * stride, stride}; }
};

HWY_INLINE Column column_of(Panels<float>& panels, std::size_t image) {
  return {panels.rows() == 0 ? nullptr : &panels(0, image), max_lanes};
}

/// Deals out columns of a chunk's scratch space.
class Scratch {
 public:
  Scratch(Chunk& chunk, std::size_t vectors) {
    chunk.scratch.resize((vectors + 1) * max_lanes);
    const auto address = reinterpret_cast<std::uintptr_t>(chunk.scratch.data());
    next_ = chunk.scratch.data() + (max_lanes - address / sizeof(float) % max_lanes);
  }
  Column take(std::size_t vectors) {
    return {std::exchange(next_, next_ + vectors * lanes), lanes};
  }

 private:
  float* next_;
};

/// The weight of the support rows that score at least as high, for each candidate label.
struct Counts {
  std::int32_t* data;

  HWY_INLINE void add(std::size_t label, Mask as_high, IntVec weight) const {
    std::int32_t* const at = data + label * max_lanes;
    hn::StoreU(add_where(as_high, hn::LoadU(Ints{}, at), weight), Ints{}, at);
  }
};

/// What support row i adds to the counts of the images from place t on.
HWY_INLINE IntVec weight_of(const Sweep& sweep, std::size_t i, const Chunk& chunk, std::size_t t) {
  const IntVec weight = all_ints(sweep.weights[i]);
  if (sweep.sources.empty()) return weight;
  return hn::IfThenElseZero(hn::LoadU(Ints{}, &chunk.sources[t]) == all_ints(sweep.sources[i]),
                            weight);
}

/// The new images as a score sees them.
struct Images {
  std::size_t classes;
  Column logits;
  Column moved;  ///< Logit y when the candidate is y.
  Vec draw;
};

HWY_INLINE Images images_at(Chunk& chunk, Panels<float>& moved, std::size_t t) {
  return {chunk.logits.rows(), column_of(chunk.logits, t), column_of(moved, t),
          load(&chunk.draws[t])};
}

/// Short sums can overlap, and round less than one long one.
template <class Value>
HWY_INLINE Vec sum_of_squares(std::size_t count, const Value& value) {
  constexpr std::size_t terms = 16;
  Vec total = all(0);
  for (std::size_t first = 0; first < count; first += terms) {
    Vec part = all(0);
    for (std::size_t k = first; k < std::min(first + terms, count); ++k) {
      const Vec term = value(k);
      part = hn::MulAdd(term, term, part);
    }
    total += part;
  }
  return total;
}

/// Where `squared` has cancelled to under 1% of `scale`, replaces it by |row - factor x images|^2.
HWY_INLINE Vec mend_cancelled(Vec squared, Vec scale, std::span<const float> row, float factor,
                              Column images) {
  const Mask cancelled = squared < all(0.01F) * scale;
  if (HWY_LIKELY(hn::AllFalse(Floats{}, cancelled))) return squared;
  const Vec exact = sum_of_squares(row.size(), [&](std::size_t k) HWY_ATTR {
    return hn::NegMulAdd(all(factor), images[k], all(row[k]));
  });
  return hn::IfThenElse(cancelled, exact, squared);
}

struct Range {
  Vec low;
  Vec high;

  static HWY_INLINE Range empty() { return {all(HUGE_VALF), all(-HUGE_VALF)}; }
  HWY_INLINE void include(Vec value) {
    low = hn::Min(low, value);
    high = hn::Max(high, value);
  }
  HWY_INLINE void include(const Range& other) {
    low = hn::Min(low, other.low);
    high = hn::Max(high, other.high);
  }
};

HWY_INLINE Vec largest(Column values, std::size_t count) {
  Vec top = values[0];
  for (std::size_t c = 1; c < count; ++c) top = hn::Max(top, values[c]);
  return top;
}

/// `out` may be `logits`.
HWY_INLINE void softmax_of(Column logits, std::size_t classes, Column out) {
  const Vec top = largest(logits, classes);
  Vec total = all(0);
  for (std::size_t c = 0; c < classes; ++c) {
    out.set(c, exp2(logits[c] - top));
    total += out[c];
  }
  for (std::size_t c = 0; c < classes; ++c) out.set(c, out[c] / total);
}

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
