// LAC over FixedLogits, in logarithms, which need no exponential and have no range to overflow.
// Bounds leave each image and candidate its own rows to compare, so that comparison alone has a
// support row in each lane. Its sums across lanes are of integers.
#include "kernels/fixed_logits.h"

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fixed_lac.cpp"
#include <hwy/foreach_target.h>

#include "kernels/hopeless-inl.h"
#include "kernels/lac-inl.h"
#include "kernels/strips-inl.h"
#include "kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

/// Whether log2(2^a + 2^b) >= threshold. That is max(a, b) + log2(1 + 2^-gap), and the second
/// term is within 1.1e-4 of the minimax ratio below, whose denominator is positive.
HWY_INLINE Mask log_sum_reaches(Vec a, Vec b, Vec threshold) {
  const Vec gap = hn::Min(hn::AbsDiff(a, b), all(14));
  Vec numerator = hn::MulAdd(all(-0.044703064F), gap, all(1.6094776F));
  numerator = hn::MulAdd(numerator, gap, all(-19.809324F));
  numerator = hn::MulAdd(numerator, gap, all(84.472412F));
  Vec denominator = hn::MulAdd(gap + all(5.1572647F), gap, all(22.576965F));
  denominator = hn::MulAdd(denominator, gap, all(84.463641F));
  return numerator >= (threshold - hn::Max(a, b)) * denominator;
}

/// Row i's score when its own label is the candidate.
HWY_INLINE Vec own_score(const FixedLogits& fixed, Chunk& chunk, std::size_t t, std::size_t i) {
  const auto y = static_cast<std::size_t>(fixed.labels[i]);
  Vec dot = hn::MulAdd(all(fixed.weight), column_of(chunk.products, t)[i], all(fixed.own_dots[i]));
  if (fixed.has_text)
    dot = hn::MulAdd(column_of(chunk.changes, t)[y], all(fixed.own_text_dots[i]), dot);
  return all(fixed.log_totals[i]) -
         hn::MulSub(dot, column_of(chunk.scales, t)[y], all(fixed.own_logits[i]));
}

/// For each image, a total that only a hopeless weight of rows exceeds.
HWY_INLINE Vec hopeless_total(const FixedLogits& fixed, const Sweep& sweep, const Chunk& chunk,
                              std::size_t t) {
  IntVec left = hn::LoadU(Ints{}, &chunk.hopeless_counts[t]);
  Vec cut = all(HUGE_VALF);
  for (std::size_t place = fixed.order.size(); place-- > 0;) {
    const Mask fits = hn::RebindMask(Floats{}, left > hn::Set(Ints{}, -1));
    if (hn::AllFalse(Floats{}, fits)) break;
    cut = hn::IfThenElse(fits, all(fixed.log_totals[fixed.order[place]]), cut);
    left = left - weight_of(sweep, fixed.order[place], chunk, t);
  }
  return cut;
}

/// A label is hopeless if no row within that total can reach its threshold.
void strike_hopeless(const FixedLogits& fixed, const Sweep& sweep, Strips& strips, Chunk& chunk) {
  const std::size_t classes = chunk.thresholds.rows();
  PerImage<float> cuts{};
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    const Vec cut = hopeless_total(fixed, sweep, chunk, t);
    store(cut, &cuts[t]);
    const Column ceilings = column_of(chunk.ceilings, t);
    for (std::size_t y = 0; y < classes; ++y) ceilings.set(y, all(-struck));
    for (std::size_t i = 0; i < fixed.labels.size(); ++i) {
      const auto y = static_cast<std::size_t>(fixed.labels[i]);
      const Vec raised = hn::Max(ceilings[y], own_score(fixed, chunk, t, i));
      ceilings.set(y, hn::IfThenElse(all(fixed.log_totals[i]) > cut, ceilings[y], raised));
    }
  }
  strips.raise_ceilings(cuts);
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    const Column thresholds = column_of(chunk.thresholds, t);
    for (std::size_t y = 0; y < classes; ++y) {
      const Mask hopeless = thresholds[y] > column_of(chunk.ceilings, t)[y] + all(bound_slack);
      thresholds.set(y, hn::IfThenElse(hopeless, all(struck), thresholds[y]));
    }
  }
}

/// A block of support rows, with a row in each lane. Past the last one, the weights are 0.
struct Block {
  explicit Block(std::size_t rows)
      : added(Matrix<float>::uninitialised(chunk_rows, rows + max_lanes)),
        own_logits(1, rows),
        weights(1, rows),
        sources(1, rows) {}

  void fill(const FixedLogits& fixed, const Sweep& sweep, Chunk& chunk, std::size_t block) {
    const auto rows = fixed.rows_of(block);
    const std::size_t size = rows.size();
    std::ranges::fill(weights.flat(), 0);
    for (std::size_t k = 0; k < size; ++k) {
      own_logits(0, k) = fixed.own_logits[rows[k]];
      weights(0, k) = sweep.weights[rows[k]];
      if (!sweep.sources.empty()) sources(0, k) = sweep.sources[rows[k]];
    }
    Square square;
    for (std::size_t t = 0; t < chunk.size; t += lanes) {
      const Column products = column_of(chunk.products, t);
      for (std::size_t i = 0; i < strips_for(size) * strip_rows; i += lanes) {
        HWY_UNROLL(16)
        for (std::size_t v = 0; v < lanes; ++v)
          square[v] = all(fixed.weight) * products[rows[std::min(i + v, size - 1)]];
        transpose(square);
        HWY_UNROLL(16)
        for (std::size_t v = 0; v < lanes; ++v) store(square[v], &added(t + v, i));
      }
    }
  }

  Matrix<float> added;  // For each image, weight x product.
  Matrix<float> own_logits;
  Matrix<std::int32_t> weights;
  Matrix<std::int32_t> sources;
};

/// Works out the doubt's rows. `Plain` means with no text dots and no sources.
template <bool Plain>
HWY_INLINE std::int32_t count_doubt(const FixedLogits& fixed, const Sweep& sweep,
                                    const Block& block, const float* entries, const Chunk& chunk,
                                    const Doubt& doubt) {
  const auto [y, image, first, end] = doubt;
  const Vec threshold = all(chunk.thresholds(y, image));
  const auto entry = [&](FixedLogits::Entry which, std::size_t i)
                         HWY_ATTR { return load(entries + which * fixed.block_rows() + i); };
  const Vec scale = all(chunk.scales(y, image));
  const float* const added = &block.added(image, 0);
  IntVec count = hn::Zero(Ints{});
  for (std::size_t i = first; i < end; i += lanes) {
    Vec dot = entry(FixedLogits::dot, i) + load(added + i);
    IntVec weight = hn::LoadU(Ints{}, block.weights.data() + i);
    if (!Plain && fixed.has_text)
      dot = hn::MulAdd(all(chunk.changes(y, image)), entry(FixedLogits::text_dot, i), dot);
    if (!Plain && !sweep.sources.empty()) {
      const IntVec sources = hn::LoadU(Ints{}, block.sources.data() + i);
      weight = hn::IfThenElseZero(sources == hn::Set(Ints{}, chunk.sources[image]), weight);
    }
    const Vec moved = hn::MulSub(dot, scale, load(block.own_logits.data() + i));
    count = add_where(log_sum_reaches(entry(FixedLogits::log_rest, i), moved, threshold), count,
                      weight);
  }
  return hn::GetLane(hn::SumOfLanes(Ints{}, count));
}

/// Label by label, so that the tables are read from memory once for the whole chunk.
template <bool Plain>
void count_others(const FixedLogits& fixed, const Sweep& sweep, Chunk& chunk,
                  Panels<std::int32_t>& counts) {
  constexpr std::size_t lead = 8;
  const std::size_t classes = chunk.thresholds.rows();
  Strips strips(fixed, sweep, chunk);
  if (sweep.skips) strike_hopeless(fixed, sweep, strips, chunk);
  Block block(fixed.block_rows());
  for (std::size_t b = 0; b < fixed.blocks(); ++b) {
    const auto entries_of = [&](const Doubt& doubt) {
      return &fixed.by_label((b * classes + doubt.label) * fixed.entries(), 0);
    };
    const Doubts& doubts = strips.settle(b, counts);
    if (doubts.size() > 0) block.fill(fixed, sweep, chunk, b);
    for (std::size_t k = 0; k < doubts.size(); ++k) {
      // Meanwhile a later one's first rows come from memory.
      if (fixed.blocks() > 1 && k + lead < doubts.size()) {
        const Doubt later = doubts[k + lead];
        const std::size_t end = std::min(later.first + 4 * strip_rows, fixed.block_rows());
        for (std::size_t i = later.first; i < end; i += max_lanes) {
          hwy::Prefetch(entries_of(later) + i);
          hwy::Prefetch(entries_of(later) + fixed.block_rows() + i);
        }
      }
      const Doubt doubt = doubts[k];
      counts(doubt.label, doubt.image) +=
          count_doubt<Plain>(fixed, sweep, block, entries_of(doubt), chunk, doubt);
    }
  }
}

void sweep_lac(const FixedLogits& fixed, const Sweep& sweep, Chunk& chunk,
               Panels<std::int32_t>& counts) {
  const std::size_t rows = fixed.labels.size();
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    const Column thresholds = column_of(chunk.thresholds, t);
    lac_thresholds(images_at(chunk, chunk.moved, t), sweep, thresholds);
    const Counts own{&counts(0, t)};
    for (std::size_t i = 0; i < rows; ++i) {
      const auto y = static_cast<std::size_t>(fixed.labels[i]);
      own.add(sweep.slot(i, y), own_score(fixed, chunk, t, i) >= thresholds[y],
              weight_of(sweep, i, chunk, t));
    }
  }
  if (!sweep.all_candidates) return;
  if (fixed.has_text || !sweep.sources.empty()) {
    count_others<false>(fixed, sweep, chunk, counts);
  } else {
    count_others<true>(fixed, sweep, chunk, counts);
  }
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(sweep_lac);

void sweep_fixed_lac(const FixedLogits& fixed, const Sweep& sweep, Chunk& chunk,
                     Panels<std::int32_t>& counts) {
  HWY_DYNAMIC_DISPATCH(sweep_lac)(fixed, sweep, chunk, counts);
}

}  // namespace coverset::kernels
#endif
