// Each kernel against a slow twin in double, on every SIMD target.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "coverset/matrix.h"
#include "encoders/vit/attention.h"
#include "encoders/vit/linear.h"
#include "encoders/vit/product.h"
#include "encoders/vit/rows.h"

namespace coverset::vit {
namespace {

using Row = std::vector<float>;

/// The lesser targets stay allowed, for the kernels that lack the products' best one.
void on_every_target(const std::function<void()>& check) {
  for (std::int64_t left = product_targets(); left != 0; left &= left - 1) {
    SCOPED_TRACE(hwy::TargetName(left & -left));
    hwy::SetSupportedTargetsForTest(left);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

Row normal(std::size_t count, std::uint32_t seed, float mean = 0, float deviation = 1) {
  std::mt19937 random(seed);
  Row row(count);
  for (float& value : row) value = std::normal_distribution(mean, deviation)(random);
  return row;
}

TEST(VitKernels, StandardiseIgnoresThePadding) {
  for (const std::size_t width : {24, 128, 200}) {
    const Row row = normal(padded(width), 1, 30);
    const auto count = static_cast<double>(width);
    double mean = 0;
    double variance = 0.5;
    for (std::size_t k = 0; k < width; ++k) mean += row[k] / count;
    for (std::size_t k = 0; k < width; ++k) variance += std::pow(row[k] - mean, 2) / count;
    on_every_target([&] {
      Row out(row.size());
      standardise(row.data(), width, 0.5F, out.data());
      for (std::size_t k = 0; k < width; ++k)
        ASSERT_NEAR(out[k], (row[k] - mean) / std::sqrt(variance), 2e-5);
    });
  }
}

double activated(Activation activation, double x) {
  if (activation == Activation::gelu) return x * std::erfc(-x / std::numbers::sqrt2) / 2;
  if (activation == Activation::tanh_gelu)
    return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
  return x / (1 + std::exp(activation == Activation::silu ? -x : -1.702 * x));
}

TEST(VitKernels, ActivationsHoldFarFromZeroAndWithGates) {
  Row row = normal(1024, 2, 0, 4);
  std::ranges::copy(Row{0, 1e6F, -1e6F, 40, -40, 1e-20F}, row.begin());
  const Row gates = normal(row.size(), 3);
  using enum Activation;
  on_every_target([&] {
    for (const Activation activation : {gelu, tanh_gelu, quick_gelu, silu}) {
      Row plain(row.size());
      Row gated(row.size());
      activate(activation, row.data(), nullptr, row.size(), plain.data());
      activate(activation, row.data(), gates.data(), row.size(), gated.data());
      for (std::size_t k = 0; k < row.size(); ++k) {
        ASSERT_NEAR(plain[k], activated(activation, row[k]), 6e-6) << row[k];
        ASSERT_EQ(gated[k], plain[k] * gates[k]);
      }
    }
  });
}

TEST(VitKernels, RotationIsTheHadamardMatrix) {
  const Row row = normal(256, 4);
  const Row centres = normal(256, 5);
  const Row gains = normal(256, 6);
  on_every_target([&] {
    Row out(row.size());
    const float largest = rotate(row.data(), {centres.data(), gains.data()}, 256, out.data());
    double squares = 0;
    for (std::size_t i = 0; i < out.size(); ++i) {
      double sum = 0;
      for (std::size_t j = 0; j < rotation_width; ++j) {
        const std::size_t k = i / rotation_width * rotation_width + j;
        sum += (std::popcount(i & j) % 2 == 0 ? 1.0 : -1.0) * (row[k] - centres[k]) * gains[k];
      }
      ASSERT_NEAR(out[i], sum, 2e-5);
      squares += sum * sum;
    }
    EXPECT_EQ(largest, std::max(std::ranges::max(out), -std::ranges::min(out)));
    EXPECT_EQ(largest, largest_in(out.data(), out.size()));
    EXPECT_NEAR(length_of(out.data(), out.size()), std::sqrt(squares), 1e-3);
  });
}

TEST(VitKernels, RoundingIsToTheNearest) {
  Row row = normal(128, 7, 0, 15);
  std::ranges::copy(Row{63.5F, -63.5F, 0.25F, 0.75F}, row.begin());
  on_every_target([&] {
    std::vector<std::uint8_t> bytes(row.size());
    std::vector<std::int16_t> shorts(row.size());
    Row remainders = row;
    Row sums = row;
    round_to_bytes(row.data(), 2, row.size(), bytes.data());
    round_to_shorts(row.data(), 512, row.size(), shorts.data());
    keep_remainders(remainders.data(), 2, row.size());
    add_multiple(row.data(), -2, row.size(), sums.data());
    for (std::size_t k = 0; k < row.size(); ++k) {
      ASSERT_EQ(bytes[k], std::nearbyint(2 * row[k]) + byte_zero);
      ASSERT_EQ(shorts[k], std::nearbyint(512 * row[k]));
      ASSERT_EQ(remainders[k], 2 * row[k] - std::nearbyint(2 * row[k]));
      ASSERT_EQ(sums[k], -row[k]);
    }
  });
}

/// Its numbers are whole, and half of them are at the ends of their ranges, where sums saturate.
template <class Left, class Right>
void expect_exact_product(LayerShape shape, int least_left, bool adds) {
  std::mt19937 random(8);
  const auto draw = [&](int least) {
    return std::clamp(least - 128 + static_cast<int>(random() % 512), least, least + 255);
  };
  std::vector<Left> rows(shape.rows * shape.inputs);
  for (Left& value : rows) value = static_cast<Left>(draw(least_left));
  std::vector<Right> panels(padded(shape.outputs, widest_panel) * shape.inputs);
  Row row_scales(shape.rows);
  for (float& scale : row_scales) scale = random() % 2 == 0 ? 1 : 2;
  Row scales(shape.outputs);
  Row biases(shape.outputs);
  std::vector<std::int32_t> offsets(shape.outputs);
  Row expected(shape.rows * shape.outputs);
  for (std::size_t c = 0; c < shape.outputs; ++c) {
    scales[c] = random() % 2 == 0 ? 1 : -2;
    biases[c] = static_cast<float>(draw(0));
    offsets[c] = std::is_same_v<Left, float> ? 0 : draw(0);
    std::vector<double> sums(shape.rows, offsets[c]);
    for (std::size_t k = 0; k < shape.inputs; ++k) {
      const int weight = draw(-128);
      panels[in_panels<Right>(c, k, shape.inputs, panel_width())] = static_cast<Right>(weight);
      for (std::size_t r = 0; r < shape.rows; ++r)
        sums[r] += static_cast<double>(rows[r * shape.inputs + k]) * weight;
    }
    for (std::size_t r = 0; r < shape.rows; ++r) {
      expected[r * shape.outputs + c] =
          static_cast<float>(sums[r] * row_scales[r] * scales[c] + biases[c] + (adds ? 5 : 0));
    }
  }
  Row out(expected.size(), 5);
  multiply(rows.data(), panels.data(), shape,
           {row_scales.data(), offsets.data(), scales.data(), biases.data(), shape.outputs, adds},
           out.data());
  EXPECT_EQ(out, expected);
}

TEST(VitKernels, ProductsAreExactAtEveryEdgeOfABlock) {
  on_every_target([] {
    for (std::size_t rows = 1; rows <= 13; ++rows) {
      const LayerShape shape{rows, 36, 16 * rows};
      expect_exact_product<float, float>(shape, -128, rows % 2 == 0);
      expect_exact_product<std::int16_t, std::int16_t>(shape, -128, rows % 2 == 0);
      expect_exact_product<std::uint8_t, std::int8_t>(shape, 0, rows % 2 == 0);
    }
  });
}

Row slow_attention(const Attention& how, const Row& qkv) {
  Row out(how.queries * how.stride);
  const auto at = [&](std::size_t token, std::size_t part, std::size_t k) -> double {
    return qkv[(3 * token + part) * how.stride + k];
  };
  for (std::size_t q = 0; q < how.queries; ++q) {
    for (std::size_t first = 0; first < how.heads * how.head_width; first += how.head_width) {
      std::vector<double> sums(how.head_width);
      double total = 0;
      for (std::size_t t = 0; t < how.tokens; ++t) {
        double score = 0;
        for (std::size_t k = first; k < first + sums.size(); ++k)
          score += at(q, 0, k) * at(t, 1, k);
        const double weight = std::exp(score / std::sqrt(sums.size()));
        for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += weight * at(t, 2, first + k);
        total += weight;
      }
      for (std::size_t k = 0; k < sums.size(); ++k)
        out[q * how.stride + first + k] = static_cast<float>(sums[k] / total);
    }
  }
  return out;
}

TEST(VitKernels, AttentionMatchesItsTwinAndNeverOverflows) {
  for (Attention how : {Attention{37, 37, 3, 72, 256}, {1, 64, 2, 64, 128}, {3, 700, 1, 5, 128}}) {
    // Equal entries give the largest sums.
    for (const float deviation : {1.0F, 1e-6F}) {
      const Row qkv = normal(3 * how.tokens * how.stride, 9, 1, deviation);
      const Row expected = slow_attention(how, qkv);
      for (const bool is_exact : {true, false}) {
        how.is_exact = is_exact;
        on_every_target([&] {
          Buffer scratch(how.scratch_bytes());
          std::fill_n(scratch.at<float>(), how.scratch_bytes() / sizeof(float), NAN);
          Row out(expected.size());
          attend(how, qkv.data(), scratch.at<std::byte>(), out.data());
          for (std::size_t i = 0; i < out.size(); ++i)
            ASSERT_NEAR(out[i], expected[i], is_exact ? 2e-5 : 4e-3) << i;
        });
      }
    }
  }
}

/// The root mean square errors of the first row, and of the others. The rows have much in common.
std::pair<double, double> errors_of(Numbers numbers) {
  const LayerShape shape{21, 256, 128};
  const Dense dense{shape, normal(shape.inputs * shape.outputs, 10, 0, 1.0F / 16), normal(128, 11)};
  const Linear layer(dense, numbers, {normal(256, 12, 0, 0.1F), normal(256, 13, 1, 0.1F)});
  const Operands operands(shape.rows, shape.inputs, layer.scratch_bytes());
  Matrix<float> rows(shape.rows, shape.inputs);
  Row mean(shape.inputs);
  for (std::uint32_t r = 0; r < shape.rows; ++r) {
    add_multiple(normal(shape.inputs, 14).data(), 1, shape.inputs, &rows(r, 0));
    add_multiple(normal(shape.inputs, 20 + r).data(), 0.2F, shape.inputs, &rows(r, 0));
    add_multiple(&rows(r, 0), 1 / static_cast<float>(shape.rows), shape.inputs, mean.data());
  }
  Row out(shape.rows * shape.outputs, 3);
  layer.multiply({rows.data(), shape.inputs, mean.data()}, operands, true, out.data());
  std::pair<double, double> squares;
  for (std::size_t i = 0; i < shape.rows * shape.outputs; ++i) {
    const double error =
        out[i] - 3 - dense.output_for(i % shape.outputs, rows.row(i / shape.outputs));
    (i < shape.outputs ? squares.first : squares.second) += error * error / 128;
  }
  return {std::sqrt(squares.first), std::sqrt(squares.second / 20)};
}

TEST(VitKernels, EachKindOfLayerIsAsCloseAsItsBitsAllow) {
  on_every_target([] {
    const auto plain = errors_of(Numbers::int8);
    const auto centred = errors_of(Numbers::centred_int8);
    const auto refined = errors_of(Numbers::refined_int8);
    EXPECT_LT(plain.second, 0.015);
    EXPECT_LT(centred.second, plain.second / 4);
    EXPECT_LT(refined.first, plain.first / 30);
    EXPECT_EQ(refined.second, centred.second);
    EXPECT_LT(errors_of(Numbers::int16).second, 3e-4);
    EXPECT_LT(errors_of(Numbers::float32).second, 1e-6);
    EXPECT_LT(errors_of(Numbers::ordered_float32).second, 1e-6);
  });
}

}  // namespace
}  // namespace coverset::vit
