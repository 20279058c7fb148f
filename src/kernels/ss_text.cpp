#include "kernels/ss_text.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ss_text.cpp"
#include <hwy/foreach_target.h>

#include "kernels/aps-inl.h"
#include "kernels/lac-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

/// Candidate y makes row i's logit y into s (v_i.w_y + g v_i.x) / |w_y + g x|.
struct SsTextRow {
  std::size_t label;
  const float* dots;
  const float* base_log_odds;
  const float* base_odds;
  const float* base_log_rest;
  Column moved_scales;
  Vec own_logit;
  Vec added;  // g v_i.x

  HWY_INLINE Vec log_rest(std::size_t c) const { return all(base_log_rest[c]); }
  HWY_INLINE Vec moved_logit(std::size_t c) const {
    return hn::MulSub(added + all(dots[c]), moved_scales[c], own_logit);
  }
  HWY_INLINE Vec odds(std::size_t c) const { return all(base_odds[c]); }
  HWY_INLINE Vec moved_odds(std::size_t c) const { return exp2(moved_logit(c)); }
  HWY_INLINE Vec own_odds(std::size_t c) const {
    return exp2(all(base_log_odds[c]) - moved_logit(label));
  }
};

void cosine_logits(const SsTextTables& tables, Tile& tile) {
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    const Column dots = column_of(tile.products, t).from(tables.labels.size());
    for (std::size_t c = 0; c < tables.lengths.size(); ++c) {
      const Vec logit = dots[c] * all(tables.scale / tables.lengths[c]);
      store(logit, &tile.logits(c, t));
      store(logit, &tile.probabilities(c, t));
    }
  }
}

/// s / |w_y + g x| and the images' own moved logits, for each candidate.
HWY_INLINE void move_columns(const SsTextTables& tables, Tile& tile, std::size_t t, Column scales,
                             Column moved) {
  const std::size_t rows = tables.labels.size();
  const float g = tables.visual_weight;
  const Column dots = column_of(tile.products, t).from(rows);
  for (std::size_t y = 0; y < tables.lengths.size(); ++y) {
    const Vec apart = all(tables.lengths[y] * tables.lengths[y] + g * g);
    const Vec squared =
        mend_cancelled(hn::MulAdd(all(2 * g), dots[y], apart), apart, [&](std::size_t lane) {
          return squared_distance(tables.vectors.row(rows + y), tile.unit.row(t + lane), -g);
        });
    scales.set(y, all(tables.scale) / hn::Sqrt(hn::Max(squared, all(1e-24F))));
    moved.set(y, (dots[y] + all(g)) * scales[y]);
  }
}

template <class Score>
void sweep_with(const SsTextTables& tables, const Sweep& sweep, Tile& tile,
                Matrix<std::int32_t>& counts) {
  const std::size_t classes = tables.lengths.size();
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    Scratch scratch(tile, (2 + Score::columns) * classes);
    const Column scales = scratch.take(classes);
    const Column moved = scratch.take(classes);
    move_columns(tables, tile, t, scales, moved);
    const Score score({classes, column_of(tile.logits, t), moved, load(&tile.draws[t])}, sweep,
                      scratch, {counts.data() + t});

    const Column cosines = column_of(tile.products, t);
    for (std::size_t i = 0; i < tables.labels.size(); ++i) {
      const SsTextRow row{.label = static_cast<std::size_t>(tables.labels[i]),
                          .dots = &tables.dots(i, 0),
                          .base_log_odds = &tables.log_odds(i, 0),
                          .base_odds = &tables.odds(i, 0),
                          .base_log_rest = &tables.log_rest(i, 0),
                          .moved_scales = scales,
                          .own_logit = all(tables.own_logits[i]),
                          .added = all(tables.visual_weight) * cosines[i]};
      const IntVec weight = all_ints(sweep.weights[i]);
      score.count_own(row, weight, sweep.draws[i]);
      if (sweep.all_candidates) score.count_others(row, weight, sweep.draws[i]);
    }
  }
}

void sweep_ss_text(const SsTextTables& tables, const Sweep& sweep, Tile& tile,
                   Matrix<std::int32_t>& counts) {
  if (sweep.family == Sweep::Family::lac) {
    sweep_with<LacByLogits>(tables, sweep, tile, counts);
  } else {
    sweep_with<ApsByOdds>(tables, sweep, tile, counts);
  }
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(cosine_logits);
HWY_EXPORT(sweep_ss_text);

void ss_text_logits(const SsTextTables& tables, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(cosine_logits)(tables, tile);
}

void ss_text_sweep(const SsTextTables& tables, const Sweep& sweep, Tile& tile,
                   Matrix<std::int32_t>& counts) {
  HWY_DYNAMIC_DISPATCH(sweep_ss_text)(tables, sweep, tile, counts);
}

}  // namespace coverset::kernels
#endif
