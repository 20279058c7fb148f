#include "encoders/vit/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "encoders/vit/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "encoders/vit/attention.cpp"
#include <hwy/foreach_target.h>

#include "encoders/vit/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::vit::HWY_NAMESPACE {
namespace {

/// With values up to the first, and a row of weights that add up to the second, no sum overflows.
constexpr float largest_value = 4'000;
constexpr float total_weight = 500'000;
constexpr float largest_short = 32'000;
constexpr std::size_t queries_at_once = 24;
constexpr std::size_t line_floats = 16;

/// A head's queries, keys or values.
struct Channels {
  const float* start;
  std::size_t stride;
  std::size_t tokens;
  std::size_t width;

  /// Zeros past the last token or channel.
  HWY_INLINE Vec at(std::size_t token, std::size_t i) const {
    if (HWY_UNLIKELY(token >= tokens || i >= width)) return all(0);
    return load_first(start + token * stride + i, width - i);
  }

  /// What scales the largest magnitude to `limit`.
  float factor_to(float limit) const {
    Vec largest = all(1e-10F);
    for (std::size_t t = 0; t < tokens; ++t) {
      Vec in_row = all(0);
      for (std::size_t i = 0; i < width; i += lanes) in_row = hn::Max(in_row, hn::Abs(at(t, i)));
      largest = hn::Max(largest, in_row);
    }
    return limit / largest_of(largest);
  }
};

/// These give the factor by which they scaled.
template <class T>
float pack_rows(const Channels from, float limit, T* rows) {
  const float factor = std::is_same_v<T, float> ? 1 : from.factor_to(limit);
  const std::size_t width = padded(from.width, column_group);
  for (std::size_t t = 0; t < padded(from.tokens, column_group); ++t) {
    for (std::size_t i = 0; i < width; i += lanes)
      store_scaled(from.at(t, i), factor, rows + t * width + i);
  }
  return factor;
}

float pack_values(const Channels from, float* panels) {
  const std::size_t tokens = padded(from.tokens, column_group);
  const std::size_t panel = panel_width();
  for (std::size_t t = 0; t < tokens; ++t) {
    for (std::size_t i = 0; i < padded(from.width, column_group); i += lanes)
      store(from.at(t, i), panels + in_panels<float>(i, t, tokens, panel));
  }
  return 1;
}

float pack_values(const Channels from, std::int16_t* panels) {
  const float factor = from.factor_to(largest_value);
  const std::size_t tokens = padded(from.tokens, column_group);
  const std::size_t panel = panel_width();
  for (std::size_t t = 0; t < tokens; t += 2) {
    for (std::size_t i = 0; i < padded(from.width, column_group); i += lanes) {
      const auto pairs = hn::OrAnd(hn::ShiftLeft<16>(nearest(from.at(t + 1, i), factor)),
                                   nearest(from.at(t, i), factor), hn::Set(Words{}, 0xFFFF));
      hn::StoreU(
          pairs, Words{},
          reinterpret_cast<std::uint32_t*>(panels + in_panels<std::int16_t>(i, t, tokens, panel)));
    }
  }
  return factor;
}

/// Each row of words becomes a column. It may read a vector past the last row.
void transpose(const float* rows, std::size_t count, std::size_t words, float* panels) {
  const std::size_t panel = panel_width();
  for (std::size_t first = 0; first < count; first += lanes) {
    for (std::size_t word = 0; word < words; word += lanes) {
      std::array<Vec, lanes> square;
      HWY_UNROLL(16)
      for (std::size_t k = 0; k < lanes; ++k) square[k] = load(rows + (first + k) * words + word);
#if HWY_TARGET != HWY_SCALAR
      // Each round moves one bit of a word's place from its lane to its vector.
      HWY_UNROLL(4)
      for (std::size_t moved = 1; moved < lanes; moved *= 2) {
        const std::array<Vec, lanes> before = square;
        HWY_UNROLL(8)
        for (std::size_t k = 0; k < lanes / 2; ++k) {
          square[k] = hn::ConcatEven(Floats{}, before[2 * k + 1], before[2 * k]);
          square[k + lanes / 2] = hn::ConcatOdd(Floats{}, before[2 * k + 1], before[2 * k]);
        }
      }
#endif
      HWY_UNROLL(16)
      for (std::size_t k = 0; k < lanes; ++k) {
        if (word + k < words)
          store(square[k], panels + in_panels<float>(first, word + k, words, panel));
      }
    }
  }
}

/// From scores in bits to weights that, times the row's scale, add up to 1. Each step takes all the
/// rows in turn, so that one's reduction overlaps with the next's work.
template <class T>
void softmax(float* scores, std::size_t rows, std::size_t width, T* weights, float* row_scales) {
  std::array<float, queries_at_once> by_row;
  for (std::size_t r = 0; r < rows; ++r) {
    Vec largest = load(scores + r * width);
    for (std::size_t i = r * width; i < (r + 1) * width; i += lanes)
      largest = hn::Max(largest, load(scores + i));
    by_row[r] = largest_of(largest);
  }
  for (std::size_t r = 0; r < rows; ++r) {
    const Vec largest = all(by_row[r]);
    float* const row = scores + r * width;
    by_row[r] = total_of<column_group>(width, [&](std::size_t i) HWY_ATTR {
      const Vec power = exp2(load(row + i) - largest);
      store(power, row + i);
      return power;
    });
  }
  for (std::size_t r = 0; r < rows; ++r) {
    const float factor = std::min(largest_short, total_weight / by_row[r]);
    for (std::size_t i = r * width; i < (r + 1) * width; i += lanes)
      store_scaled(load(scores + i), factor, weights + i);
    row_scales[r] = 1 / (by_row[r] * factor);
  }
}

/// One head at a time, with products of floats or of shorts.
template <class T>
class Heads {
 public:
  Heads(const Attention& attention, std::byte* scratch)
      : how_(attention),
        width_(padded(attention.head_width, column_group)),
        tokens_(padded(attention.tokens, column_group)),
        longest_(std::max(width_, tokens_)) {
    const auto take = [&]<class U>(U*& part, std::size_t count) {
      part = reinterpret_cast<U*>(std::exchange(scratch, scratch + count * sizeof(float)));
    };
    for (T** part : {&rows_, &keys_, &values_})
      take(*part, padded(tokens_, widest_panel) * padded(width_, widest_panel));
    for (float** part : {&ones_, &zeros_, &mask_}) take(*part, longest_);
    take(results_, queries_at_once * longest_);
    take(weights_, queries_at_once * longest_);
    std::fill_n(ones_, longest_, 1.0F);
    std::fill_n(zeros_, 2 * longest_, 0.0F);
    std::fill(mask_ + how_.tokens, mask_ + tokens_, -std::numeric_limits<float>::max() / 2);
  }

  void run(const float* qkv, float* out) {
    const auto part = [&](std::size_t index, std::size_t tokens) {
      return Channels{qkv + index * how_.stride, 3 * how_.stride, tokens, how_.head_width};
    };
    const auto width = static_cast<float>(how_.head_width);
    const float limit = std::min(largest_short, std::sqrt(2e9F / width) - 1);
    const float key_factor = pack_rows(part(1, how_.tokens), limit, rows_);
    transpose(reinterpret_cast<float*>(rows_), tokens_, width_ * sizeof(T) / 4,
              reinterpret_cast<float*>(keys_));
    const float value_factor = pack_values(part(2, how_.tokens), values_);
    const float query_factor = pack_rows(part(0, how_.queries), limit, rows_);
    std::array<float, queries_at_once> to_bits;
    to_bits.fill(bits_per_nat / std::sqrt(width) / key_factor / query_factor);

    const auto* const offsets = reinterpret_cast<const std::int32_t*>(zeros_);
    for (std::size_t first = 0; first < how_.queries; first += queries_at_once) {
      const std::size_t count = std::min(queries_at_once, how_.queries - first);
      multiply(rows_ + first * width_, keys_, {count, width_, tokens_},
               {to_bits.data(), offsets, ones_, mask_, tokens_}, results_);
      std::array<float, queries_at_once> row_scales;
      softmax(results_, count, tokens_, weights_, row_scales.data());
      multiply(weights_, values_, {count, tokens_, width_},
               {row_scales.data(), offsets, ones_, zeros_, width_}, results_);
      for (std::size_t r = 0; r < count; ++r)
        finish(results_ + r * width_, 1 / value_factor, first + r, qkv, out);
    }
  }

 private:
  /// Also fetches the token's next head, since rows are too far apart for the processor to guess.
  HWY_INLINE void finish(const float* result, float scale, std::size_t token, const float* qkv,
                         float* out) const {
    const std::size_t width = how_.head_width;
    const std::size_t stride = how_.stride;
    for (std::size_t i = 0; i < width; i += lanes)
      store_first(load(result + i) * all(scale), out + token * stride + i, width - i);
    for (std::size_t part = 3 * token; part < 3 * token + 3; ++part) {
      for (std::size_t i = width; i < 2 * width; i += line_floats)
        __builtin_prefetch(qkv + part * stride + i, 0, 2);
    }
  }

  Attention how_;
  std::size_t width_;
  std::size_t tokens_;
  std::size_t longest_;
  T* rows_ = nullptr;  ///< The keys, and then the queries.
  T* keys_ = nullptr;
  T* values_ = nullptr;
  float* ones_ = nullptr;
  float* zeros_ = nullptr;
  float* mask_ = nullptr;  ///< Keeps the padding out of the softmax.
  float* results_ = nullptr;
  T* weights_ = nullptr;
};

template <class T>
void attend_in(const Attention& attention, const float* qkv, std::byte* scratch, float* out) {
  Heads<T> heads(attention, scratch);
  for (std::size_t h = 0; h < attention.heads; ++h)
    heads.run(qkv + h * attention.head_width, out + h * attention.head_width);
}

void attend_by_head(const Attention& attention, const float* qkv, std::byte* scratch, float* out) {
  (attention.is_exact ? attend_in<float> : attend_in<std::int16_t>)(attention, qkv, scratch, out);
}

}  // namespace
}  // namespace coverset::vit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::vit {

HWY_EXPORT(attend_by_head);

std::size_t Attention::scratch_bytes() const {
  const std::size_t rows = padded(tokens, widest_panel);
  const std::size_t width = padded(head_width, widest_panel);
  const std::size_t short_parts = 3 + 2 * HWY_NAMESPACE::queries_at_once;
  return (3 * rows * width + short_parts * std::max(rows, width)) * sizeof(float);
}

void attend(const Attention& attention, const float* qkv, std::byte* scratch, float* out) {
  HWY_DYNAMIC_DISPATCH(attend_by_head)(attention, qkv, scratch, out);
}

}  // namespace coverset::vit
#endif
