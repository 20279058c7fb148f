#include "kernels/chunk.h"

#include <hwy/cache_control.h>

#include <cmath>

#include "base/vectors.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/chunk.cpp"
#include <hwy/foreach_target.h>

#include "kernels/transpose-inl.h"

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
bool normalise_in_double(std::span<const float> row, std::span<float> out) {
  double squared = 0;
  for (const double value : row) squared += value * value;
  if (squared == 0 || !std::isfinite(squared)) return false;
  for (std::size_t k = 0; k < row.size(); ++k) {
    out[k] = static_cast<float>(row[k] / std::sqrt(squared));
  }
  return true;
}

/// Scales the columns from `first` on to that length, and writes them from the row `first_out` on.
bool normalise_rows(MatrixView<float> rows, std::size_t first, std::span<const float> centre,
                    float length, std::size_t first_out, Chunk& chunk) {
  chunk.size = rows.rows;
  const auto row_at = [&](std::size_t t) {
    return rows.row(std::min(t, rows.rows - 1)).subspan(first, centre.size());
  };
  for (std::size_t t = 0; t < rows.rows; t += lanes) {
    std::array<const float*, lanes> given;
    std::array<float, lanes> squared;
    std::vector<std::vector<float>> rescaled;
    for (std::size_t v = 0; v < lanes; ++v) {
      given[v] = row_at(t + v).data();
      squared[v] = squared_length(row_at(t + v));
      if (HWY_LIKELY(squared[v] > 1e-25F && squared[v] < 1e25F)) continue;
      auto& unit = rescaled.emplace_back(centre.size());
      if (!normalise_in_double(row_at(t + v), unit)) return false;
      given[v] = unit.data();
      squared[v] = 1;
    }
    const Column unit = column_of(chunk.unit, t).from(first_out);
    const Vec scale = all(length) / hn::Sqrt(load(squared.data()));
    // Meanwhile the next rows come from memory.
    const float* const upcoming = row_at(t + 2 * lanes <= rows.rows ? t + lanes : 0).data();
    const std::size_t stride = rows.rows < lanes ? 0 : rows.cols;
    across_rows(given, centre.size(), [&](std::size_t k, Vec value) HWY_ATTR {
      hwy::Prefetch(upcoming + k % lanes * stride + k / lanes * lanes);
      unit.set(k, hn::MulSub(value, scale, all(centre[k])));
    });
  }
  return true;
}

void distances_of(MatrixView<float> vectors, std::span<const float> norms, Chunk& chunk) {
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    const Column unit = column_of(chunk.unit, t);
    const Column values = column_of(chunk.products, t);
    const Vec own = sum_of_squares(vectors.cols, [&](std::size_t k) HWY_ATTR { return unit[k]; });
    Vec least = all(hwy::HighestValue<float>());
    IntVec nearest = hn::Zero(Ints{});
    for (std::size_t i = 0; i < norms.size(); ++i) {
      const Vec both = own + all(norms[i]);
      const Vec squared =
          mend_cancelled(hn::NegMulAdd(all(2), values[i], both), both, vectors.row(i), 1, unit);
      nearest = hn::IfThenElse(hn::RebindMask(Ints{}, squared < least), all_ints(i), nearest);
      least = hn::Min(least, squared);
      values.set(i, hn::Sqrt(squared));
    }
    hn::StoreU(nearest, Ints{}, &chunk.nearest[t]);
  }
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
      normalise_in_double(row, gap);
      for (std::size_t k = 0; k < gap.size(); ++k) gap[k] -= centre[k];
      out[t] = squared_length(gap);
    }
  }
}

void softmax_chunk(Chunk& chunk) {
  const std::size_t classes = chunk.probabilities.rows();
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    const Column values = column_of(chunk.probabilities, t);
    const Vec top = largest(values, classes);
    IntVec best = hn::Zero(Ints{});
    for (std::size_t c = classes; c-- > 0;) {
      best = hn::IfThenElse(hn::RebindMask(Ints{}, values[c] == top), all_ints(c), best);
    }
    hn::StoreU(best, Ints{}, &chunk.best[t]);
    softmax_of(values, classes, values);
  }
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(normalise_rows);
HWY_EXPORT(distances_of);
HWY_EXPORT(distances_from);
HWY_EXPORT(softmax_chunk);

bool normalise(MatrixView<float> rows, std::span<const float> centre, Chunk& chunk,
               std::span<const std::size_t> blocks) {
  blocks = blocks_or_whole(blocks, rows.cols);
  const float length = 1 / std::sqrt(static_cast<float>(blocks.size()));
  for (std::size_t first = 0; const std::size_t width : blocks) {
    if (!HWY_DYNAMIC_DISPATCH(normalise_rows)(rows, first, centre.subspan(first, width), length,
                                              first, chunk))
      return false;
    first += width;
  }
  return true;
}

bool normalise_block(MatrixView<float> rows, std::size_t first, std::span<const float> centre,
                     Chunk& chunk) {
  return HWY_DYNAMIC_DISPATCH(normalise_rows)(rows, first, centre, 1, 0, chunk);
}

void squared_distances(MatrixView<float> rows, std::span<const float> centre,
                       std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(distances_from)(rows, centre, out);
}

void distances(MatrixView<float> vectors, std::span<const float> norms, Chunk& chunk) {
  HWY_DYNAMIC_DISPATCH(distances_of)(vectors, norms, chunk);
}

void add_bias(std::span<const float> bias, Chunk& chunk) {
  for (std::size_t c = 0; c < bias.size(); ++c) {
    for (std::size_t t = 0; t < chunk.size; ++t) {
      chunk.probabilities(c, t) = chunk.logits(c, t) = chunk.products(c, t) + bias[c];
    }
  }
}

void softmax(Chunk& chunk) { HWY_DYNAMIC_DISPATCH(softmax_chunk)(chunk); }

std::vector<std::int64_t> targets() { return hwy::SupportedAndGeneratedTargets(); }

}  // namespace coverset::kernels
#endif
