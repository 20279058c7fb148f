#include "kernels/tile.h"

#include <hwy/cache_control.h>

#include <cmath>

#include "kernels/blas.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tile.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE float squared_length(std::span<const float> row) {
  Vec even = all(0);
  Vec odd = all(0);
  std::size_t k = 0;
  for (; k + 2 * lanes <= row.size(); k += 2 * lanes) {
    const Vec a = load(&row[k]);
    const Vec b = load(&row[k + lanes]);
    even = hn::MulAdd(a, a, even);
    odd = hn::MulAdd(b, b, odd);
  }
  for (; k < row.size(); k += lanes) {
    const Vec a = load_first(&row[k], row.size() - k);
    even = hn::MulAdd(a, a, even);
  }
  return sum_of(even + odd);
}

/// For a row whose squares overflow or underflow in float.
bool normalise_in_double(std::span<const float> row, std::span<const float> centre,
                         std::span<float> out) {
  double squared = 0;
  for (const double value : row) squared += value * value;
  if (squared == 0 || !std::isfinite(squared)) return false;
  for (std::size_t k = 0; k < row.size(); ++k) {
    out[k] = static_cast<float>(row[k] / std::sqrt(squared)) - centre[k];
  }
  return true;
}

/// out = scale x row - centre, and its squared length. Meanwhile `upcoming` comes from memory.
HWY_INLINE float scale_and_centre(std::span<const float> row, float scale, const float* centre,
                                  const float* upcoming, float* out) {
  Vec sum = all(0);
  std::size_t k = 0;
  for (; k + lanes <= row.size(); k += lanes) {
    hwy::Prefetch(upcoming + k);
    const Vec value = hn::MulSub(load(&row[k]), all(scale), load(centre + k));
    store(value, out + k);
    sum += value * value;
  }
  float squared = sum_of(sum);
  for (; k < row.size(); ++k) {
    out[k] = row[k] * scale - centre[k];
    squared += out[k] * out[k];
  }
  return squared;
}

bool normalise_rows(MatrixView<float> rows, std::span<const float> centre, Tile& tile) {
  tile.end = tile.begin + rows.rows;
  for (std::size_t t = 0; t < rows.rows; ++t) {
    const auto row = rows.row(t);
    const auto out = tile.unit.row(tile.begin + t);
    const float squared = squared_length(row);
    if (HWY_LIKELY(squared > 1e-25F && squared < 1e25F)) {
      const float* const upcoming = rows.row(std::min(t + 2, rows.rows - 1)).data();
      tile.norms[tile.begin + t] =
          scale_and_centre(row, 1 / std::sqrt(squared), centre.data(), upcoming, out.data());
    } else {
      if (!normalise_in_double(row, centre, out)) return false;
      tile.norms[tile.begin + t] = squared_length(out);
    }
  }
  return true;
}

void distances_from(MatrixView<float> rows, std::span<const float> centre, std::span<float> out) {
  const float of_centre = squared_length(centre);
  for (std::size_t t = 0; t < rows.rows; ++t) {
    const auto row = rows.row(t);
    std::array<Vec, 4> sums{all(0), all(0), all(0), all(0)};
    const auto add = [&](std::size_t chain, Vec value, Vec middle) HWY_ATTR {
      sums[chain] = hn::MulAdd(value, value, sums[chain]);
      sums[chain + 2] = hn::MulAdd(value, middle, sums[chain + 2]);
    };
    std::size_t k = 0;
    for (; k + 2 * lanes <= row.size(); k += 2 * lanes) {
      add(0, load(&row[k]), load(&centre[k]));
      add(1, load(&row[k + lanes]), load(&centre[k + lanes]));
    }
    for (; k < row.size(); k += lanes)
      add(0, load_first(&row[k], row.size() - k), load_first(&centre[k], row.size() - k));
    const float squared = sum_of(sums[0] + sums[1]);
    if (HWY_LIKELY(squared > 1e-25F && squared < 1e25F)) {
      out[t] = 1 + of_centre - 2 * sum_of(sums[2] + sums[3]) / std::sqrt(squared);
    } else {
      std::vector<float> gap(row.size());
      normalise_in_double(row, centre, gap);
      out[t] = squared_length(gap);
    }
  }
}

void softmax_tile(Tile& tile) {
  const std::size_t classes = tile.probabilities.rows();
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    const Column values = column_of(tile.probabilities, t);
    const Vec top = largest(values, classes);
    IntVec best = hn::Zero(Ints{});
    for (std::size_t c = classes; c-- > 0;) {
      best = hn::IfThenElse(hn::RebindMask(Ints{}, values[c] == top), all_ints(c), best);
    }
    hn::StoreU(best, Ints{}, &tile.best[t]);
    softmax_of(values, classes, values);
  }
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(normalise_rows);
HWY_EXPORT(distances_from);
HWY_EXPORT(softmax_tile);

Tile::Tile(std::size_t width, std::size_t vectors, std::size_t classes)
    : begin(blas::margin()),
      unit(tile_rows + 2 * begin, width),
      products(vectors, tile_stride),
      logits(classes, tile_stride),
      probabilities(classes, tile_stride) {
  static_assert(tile_rows + 2 * blas::widest_margin <= tile_stride);
}

bool normalise(MatrixView<float> rows, std::span<const float> centre, Tile& tile) {
  return HWY_DYNAMIC_DISPATCH(normalise_rows)(rows, centre, tile);
}

void squared_distances(MatrixView<float> rows, std::span<const float> centre,
                       std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(distances_from)(rows, centre, out);
}

void add_bias(std::span<const float> bias, Tile& tile) {
  for (std::size_t c = 0; c < bias.size(); ++c) {
    for (std::size_t t = tile.begin; t < tile.end; ++t) {
      tile.probabilities(c, t) = tile.logits(c, t) = tile.products(c, t) + bias[c];
    }
  }
}

void softmax(Tile& tile) { HWY_DYNAMIC_DISPATCH(softmax_tile)(tile); }

std::vector<std::int64_t> targets() { return hwy::SupportedAndGeneratedTargets(); }

}  // namespace coverset::kernels
#endif
