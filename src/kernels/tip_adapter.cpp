#include "kernels/tip_adapter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tip_adapter.cpp"
#include <hwy/foreach_target.h>

#include "kernels/fixed_logits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

void affinity_logits(const TipAdapterTables& tables, Tile& tile) {
  const std::size_t rows = tables.labels.size();
  const std::size_t classes = tile.logits.rows();
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    const Column values = column_of(tile.products, t);
    const Column logits = column_of(tile.logits, t);
    const Column excess = Scratch(tile, classes).take(classes);
    for (std::size_t c = 0; c < classes; ++c) {
      logits.set(c, values[rows + c] * all(tables.scale));
      excess.set(c, all(0));
    }
    // Thousands of terms may add up, so this takes the precise exponential and Kahan's sum.
    for (std::size_t i = 0; i < rows; ++i) {
      const auto c = static_cast<std::size_t>(tables.labels[i]);
      values.set(i, hn::Exp(Floats{}, values[i] - all(1)) * all(bits_per_nat));
      const Vec term = values[i] - excess[c];
      const Vec sum = logits[c] + term;
      excess.set(c, (sum - logits[c]) - term);
      logits.set(c, sum);
    }
    for (std::size_t c = 0; c < classes; ++c) store(logits[c], &tile.probabilities(c, t));
  }
}

/// The candidate's column gains each row's affinity with the image, which is 1 for the image
/// itself.
struct AffinityMoves {
  static constexpr std::size_t columns = 1;

  HWY_INLINE AffinityMoves(const TipAdapterTables& tables, Tile& tile, std::size_t t,
                           Scratch& scratch)
      : support(tables.support),
        affinities(column_of(tile.products, t)),
        moved(scratch.take(tile.logits.rows())) {
    for (std::size_t y = 0; y < tile.logits.rows(); ++y) {
      moved.set(y, load(&tile.logits(y, t)) + all(bits_per_nat));
    }
  }

  struct Row {
    const float* log_odds;
    Vec affinity;

    HWY_INLINE Vec logit(std::size_t c) const { return all(log_odds[c]) + affinity; }
  };

  HWY_INLINE Row row(std::size_t i) const { return {&support.log_odds(i, 0), affinities[i]}; }

  const FixedLogits& support;
  Column affinities;
  Column moved;
};

void sweep_tip_adapter(const TipAdapterTables& tables, const Sweep& sweep, Tile& tile,
                       Matrix<std::int32_t>& counts) {
  sweep_fixed<AffinityMoves>(tables, sweep, tile, counts);
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(affinity_logits);
HWY_EXPORT(sweep_tip_adapter);

void tip_adapter_logits(const TipAdapterTables& tables, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(affinity_logits)(tables, tile);
}

void tip_adapter_sweep(const TipAdapterTables& tables, const Sweep& sweep, Tile& tile,
                       Matrix<std::int32_t>& counts) {
  HWY_DYNAMIC_DISPATCH(sweep_tip_adapter)(tables, sweep, tile, counts);
}

}  // namespace coverset::kernels
#endif
