// The sweep for any solver that has FixedLogits.
#if defined(COVERSET_KERNELS_FIXED_LOGITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_FIXED_LOGITS_INL_H
#undef COVERSET_KERNELS_FIXED_LOGITS_INL_H
#else
#define COVERSET_KERNELS_FIXED_LOGITS_INL_H
#endif

#include "kernels/fixed_logits.h"
#include "kernels/scores-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

template <class Move>
struct FixedRow {
  std::size_t label;
  const float* base_log_odds;
  const float* base_odds;
  const float* base_log_rest;
  Move move;

  HWY_INLINE Vec log_rest(std::size_t c) const { return all(base_log_rest[c]); }
  HWY_INLINE Vec moved_logit(std::size_t c) const { return move.logit(c); }
  HWY_INLINE Vec odds(std::size_t c) const { return all(base_odds[c]); }
  HWY_INLINE Vec moved_odds(std::size_t c) const { return exp2(moved_logit(c)); }
  HWY_INLINE Vec own_odds(std::size_t c) const {
    return exp2(all(base_log_odds[c]) - moved_logit(label));
  }
};

/// `Moves` is made for one vector of images, with `columns` scratch columns a class. It has:
///   moved            the images' logit y when the candidate is y
///   row(i).logit(c)  support row i's logit c when that is the candidate, less its own unmoved one
template <class Score, class Moves, class Tables>
HWY_NOINLINE void sweep_fixed_with(const Tables& tables, const Sweep& sweep, Tile& tile,
                                   Matrix<std::int32_t>& counts) {
  const FixedLogits& fixed = tables.support;
  const std::size_t classes = tile.logits.rows();
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    Scratch scratch(tile, (Moves::columns + Score::columns) * classes);
    const Moves moves(tables, tile, t, scratch);
    const Score score({classes, column_of(tile.logits, t), moves.moved, load(&tile.draws[t])},
                      sweep, scratch, {counts.data() + t});
    for (std::size_t i = 0; i < fixed.labels.size(); ++i) {
      const FixedRow<decltype(moves.row(i))> row{static_cast<std::size_t>(fixed.labels[i]),
                                                 &fixed.log_odds(i, 0), &fixed.odds(i, 0),
                                                 &fixed.log_rest(i, 0), moves.row(i)};
      const IntVec weight = weight_of(sweep, i, tile, t);
      score.count_own(row, weight, sweep.draws[i]);
      if (sweep.all_candidates) score.count_others(row, weight, sweep.draws[i]);
    }
  }
}

template <class Moves, class Tables>
HWY_INLINE void sweep_fixed(const Tables& tables, const Sweep& sweep, Tile& tile,
                            Matrix<std::int32_t>& counts) {
  with_score<LacByLogits>(sweep.family, [&]<class Score>(std::type_identity<Score>) HWY_ATTR {
    sweep_fixed_with<Score, Moves>(tables, sweep, tile, counts);
  });
}

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
