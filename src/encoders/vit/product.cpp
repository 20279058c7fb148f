// Of all the kernels, only these gain from AVX3_DL, which has the dot products of integers.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (~(HWY_SCALAR | HWY_EMU128 | HWY_SSE2 | HWY_SSE4 | HWY_AVX2 | HWY_AVX3 | HWY_AVX3_DL))

// GCC would otherwise keep each sum twice, as two types of vector, and spill them: 4 times slower.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-pre")
#endif

#include "encoders/vit/product.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "encoders/vit/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::vit::HWY_NAMESPACE {
namespace {

using namespace kernels::HWY_NAMESPACE;

/// As many sums as the registers can hold.
constexpr std::size_t block_rows = 6;
constexpr std::size_t block_vectors = lanes == column_group ? 4 : 2;
constexpr std::size_t panel = block_vectors * lanes;

/// Adds the product of the word at `left` with each of a vector of words.
HWY_INLINE Vec add_product(const float* left, const float* right, Vec sum) {
  return hn::MulAdd(all(*left), load(right), sum);
}

template <class Left, class Right>
HWY_INLINE IntVec add_product(const Left* left, const Right* right, IntVec sum) {
  std::int32_t word = 0;
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t k = 0; k < sizeof word / sizeof(Left); ++k) word += left[k] * right[k];
  return sum + hn::Set(Ints{}, word);
#else
  std::memcpy(&word, left, sizeof word);
  const auto lefts = hn::BitCast(hn::Repartition<Left, Ints>{}, hn::Set(Ints{}, word));
  const auto rights = hn::LoadU(hn::Repartition<Right, Ints>{}, right);
  if constexpr (sizeof(Left) == 1) {
    return hn::SumOfMulQuadAccumulate(Ints{}, lefts, rights, sum);
  } else {
    IntVec odd = hn::Zero(Ints{});
    sum = hn::ReorderWidenMulAccumulate(Ints{}, lefts, rights, sum, odd);
    return hn::RearrangeToOddPlusEven(sum, odd);
  }
#endif
}

HWY_INLINE void put(Vec value, bool adds, float* at) { store(adds ? load(at) + value : value, at); }

HWY_INLINE Vec as_floats(Vec sum) { return sum; }
HWY_INLINE Vec as_floats(IntVec sum) { return hn::ConvertTo(Floats{}, sum); }

template <class Sum>
HWY_INLINE Vec rescaled(Sum sum, const Rescaling& how, std::size_t row, std::size_t column) {
  return hn::MulAdd(as_floats(sum), load(how.scales + column) * all(how.row_scales[row]),
                    load(how.biases + column));
}

template <class Left, class Right>
struct Product {
  static constexpr std::size_t per_word = 4 / sizeof(Left);

  const Left* rows;
  const Right* panels;
  LayerShape shape;
  Rescaling how;
  float* out;

  HWY_INLINE auto first_sum(std::size_t column) const {
    if constexpr (std::is_same_v<Left, float>) {
      return all(0);
    } else {
      return hn::LoadU(Ints{}, how.offsets + column);
    }
  }

  /// Every loop over the sums is unrolled, which keeps them in registers.
  template <std::size_t Rows, std::size_t Vectors>
  HWY_NOINLINE void block(std::size_t row, std::size_t column, std::uintptr_t fetched,
                          std::size_t fetch_step) const {
    const std::size_t inputs = shape.inputs;
    const Left* const left = rows + row * inputs;
    const Right* const right = panels + in_panels<Right>(column, 0, inputs, panel);
    std::array<decltype(first_sum(0)), Rows * Vectors> sums;
    HWY_UNROLL(24)
    for (std::size_t s = 0; s < sums.size(); ++s) sums[s] = first_sum(column + s % Vectors * lanes);
    for (std::size_t k = 0; k < inputs; k += per_word, fetched += fetch_step) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the panels.
      __builtin_prefetch(reinterpret_cast<const void*>(fetched), 0, 2);
      HWY_UNROLL(24)
      for (std::size_t s = 0; s < sums.size(); ++s) {
        sums[s] = add_product(left + s / Vectors * inputs + k,
                              right + k * panel + s % Vectors * lanes * per_word, sums[s]);
      }
    }
    // All the loads come before any store, which might otherwise be thought to change them.
    const std::size_t outputs = how.stride;
    float* const corner = out + row * outputs + column;
    const auto at = [&](std::size_t s) {
      return corner + s / Vectors * outputs + s % Vectors * lanes;
    };
    std::array<Vec, Rows * Vectors> results;
    HWY_UNROLL(24)
    for (std::size_t s = 0; s < sums.size(); ++s)
      results[s] = rescaled(sums[s], how, row + s / Vectors, column + s % Vectors * lanes);
    if (how.adds) {
      HWY_UNROLL(24)
      for (std::size_t s = 0; s < sums.size(); ++s) results[s] += load(at(s));
    }
    HWY_UNROLL(24)
    for (std::size_t s = 0; s < sums.size(); ++s) store(results[s], at(s));
  }

  template <std::size_t Vectors, std::size_t Rows = block_rows - 1>
  void last_rows(std::size_t row, std::size_t column, std::uintptr_t fetched) const {
    if constexpr (Rows > 0) {
      if (shape.rows - row < Rows) return last_rows<Vectors, Rows - 1>(row, column, fetched);
      block<Rows, Vectors>(row, column, fetched, 0);
    }
  }

  /// The next columns come from memory a little at a time, while these are multiplied.
  template <std::size_t Vectors>
  void columns(std::size_t column) const {
    const auto address = [&]<class T>(const T* start, std::size_t first) {
      return reinterpret_cast<std::uintptr_t>(start) + first * shape.inputs * sizeof(T);
    };
    // Blocks take turns between the two.
    const std::array next{address(panels, column + panel), address(how.needed_next, column)};
    const std::size_t streams = how.needed_next != nullptr ? 2 : 1;
    const std::size_t blocks = shape.rows / block_rows;
    const std::size_t turns = std::max<std::size_t>(blocks / streams, 1);
    const std::size_t step = (panel * sizeof(float) + turns - 1) / turns;
    for (std::size_t b = 0; b < blocks; ++b) {
      const std::uintptr_t fetched =
          next[b % streams] + b / streams * step * shape.inputs / per_word;
      block<block_rows, Vectors>(b * block_rows, column, fetched, step);
    }
    last_rows<Vectors>(blocks * block_rows, column, reinterpret_cast<std::uintptr_t>(rows));
  }

  void run() const {
    std::size_t column = 0;
    for (; column + panel <= shape.outputs; column += panel) columns<block_vectors>(column);
    for (; column < shape.outputs; column += lanes) columns<1>(column);
  }
};

void multiply_floats(const float* rows, const float* panels, LayerShape shape, const Rescaling& how,
                     float* out) {
  Product<float, float>{rows, panels, shape, how, out}.run();
}

void multiply_shorts(const std::int16_t* rows, const std::int16_t* panels, LayerShape shape,
                     const Rescaling& how, float* out) {
  Product<std::int16_t, std::int16_t>{rows, panels, shape, how, out}.run();
}

void multiply_bytes(const std::uint8_t* rows, const std::int8_t* panels, LayerShape shape,
                    const Rescaling& how, float* out) {
  Product<std::uint8_t, std::int8_t>{rows, panels, shape, how, out}.run();
}

void rescale_sums(const std::int32_t* sums, LayerShape shape, const Rescaling& how, float* out) {
  for (std::size_t row = 0, i = 0; row < shape.rows; ++row) {
    for (std::size_t column = 0; column < shape.outputs; column += lanes, i += lanes) {
      const IntVec sum = hn::LoadU(Ints{}, sums + i) + hn::LoadU(Ints{}, how.offsets + column);
      put(rescaled(sum, how, row, column), how.adds, out + i);
    }
  }
}

void add_to_sums(const float* sums, LayerShape shape, const Rescaling& how, float* out) {
  for (std::size_t row = 0, i = 0; row < shape.rows; ++row) {
    for (std::size_t column = 0; column < shape.outputs; column += lanes, i += lanes)
      put(load(sums + i) + load(how.biases + column), how.adds, out + i);
  }
}

std::size_t columns_in_panel() { return panel; }
bool has_dot_products() { return HWY_TARGET == HWY_AVX3_DL; }

}  // namespace
}  // namespace coverset::vit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::vit {

HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_shorts);
HWY_EXPORT(multiply_bytes);
HWY_EXPORT(rescale_sums);
HWY_EXPORT(add_to_sums);
HWY_EXPORT(columns_in_panel);
HWY_EXPORT(has_dot_products);

void multiply(const float* rows, const float* panels, LayerShape shape, const Rescaling& how,
              float* out) {
  HWY_DYNAMIC_DISPATCH(multiply_floats)(rows, panels, shape, how, out);
}

void multiply(const std::int16_t* rows, const std::int16_t* panels, LayerShape shape,
              const Rescaling& how, float* out) {
  HWY_DYNAMIC_DISPATCH(multiply_shorts)(rows, panels, shape, how, out);
}

void multiply(const std::uint8_t* rows, const std::int8_t* panels, LayerShape shape,
              const Rescaling& how, float* out) {
  HWY_DYNAMIC_DISPATCH(multiply_bytes)(rows, panels, shape, how, out);
}

void rescale(const std::int32_t* sums, LayerShape shape, const Rescaling& how, float* out) {
  HWY_DYNAMIC_DISPATCH(rescale_sums)(sums, shape, how, out);
}

void add_biases(const float* sums, LayerShape shape, const Rescaling& how, float* out) {
  HWY_DYNAMIC_DISPATCH(add_to_sums)(sums, shape, how, out);
}

std::size_t panel_width() { return HWY_DYNAMIC_DISPATCH(columns_in_panel)(); }

bool multiplies_bytes_quickly() { return HWY_DYNAMIC_DISPATCH(has_dot_products)(); }

std::int64_t product_targets() { return hwy::SupportedTargets() & HWY_TARGETS; }

}  // namespace coverset::vit
#endif
