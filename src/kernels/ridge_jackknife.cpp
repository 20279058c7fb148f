// Compares each support row with the images under the fit without that row's group.
#include "kernels/ridge.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ridge_jackknife.cpp"
#include <hwy/foreach_target.h>

#include "kernels/scores-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

/// A row that no image and no candidate moves.
struct StillRow {
  std::size_t label;
  const float* left_out_odds;
  Vec total;
  Vec boost;

  HWY_INLINE Vec odds(std::size_t c) const { return all(left_out_odds[c]); }
  HWY_INLINE Vec moved_odds(std::size_t c) const { return odds(c); }
  HWY_INLINE Vec own_odds(std::size_t c) const { return odds(c); }
};

template <class Score>
HWY_NOINLINE void compare_group(const RidgeAverage& average, std::size_t begin, std::size_t end,
                                const Sweep& sweep, Chunk& chunk, Counts counts, std::size_t t) {
  const std::size_t classes = chunk.logits.rows();
  Scratch scratch(chunk, (1 + Score::columns) * classes);
  const Column logits = scratch.take(classes);
  for (std::size_t c = 0; c < classes; ++c) logits.set(c, all(0));
  const float share = 1 / static_cast<float>(average.fits.size());
  for (std::size_t b = 0; Chunk& block : average.chunks) {
    const Column u = column_of(block.solved, t);
    for (std::size_t c = 0; c < classes; ++c)
      logits.set(c, hn::MulAdd(column_of(block.logits, t)[c], all(share), logits[c]));
    for (std::size_t j = begin; j < end; ++j) {
      const Vec pull = u[j] * all(ridge::gain_in_bits * share);
      const float* const e = &average.fits[b].residuals(j, 0);
      for (std::size_t c = 0; c < classes; ++c)
        logits.set(c, hn::NegMulAdd(pull, all(e[c]), logits[c]));
    }
    ++b;
  }
  const RidgeRanked& ranked = average.mean;
  const Score score({classes, logits, logits, load(&chunk.draws[t])}, sweep, scratch, counts);
  for (std::size_t i = begin; i < end; ++i) {
    const StillRow row{static_cast<std::size_t>(ranked.labels[i]), &ranked.left_out_odds(i, 0),
                       exp2(all(ranked.rivals[i].log_total)), all(1)};
    const IntVec weight = weight_of(sweep, i, chunk, t);
    score.count_own(row, sweep.slot(i, row.label), weight, sweep.draws[i]);
    if (sweep.all_candidates) score.count_others(row, weight, sweep.draws[i]);
  }
}

void jackknife(const RidgeAverage& average, const Sweep& sweep, Chunk& chunk,
               Panels<std::int32_t>& counts) {
  const auto run = [&]<class Score>(std::type_identity<Score>) HWY_ATTR {
    for (std::size_t t = 0; t < chunk.size; t += lanes) {
      for (std::size_t begin = 0; const std::size_t end : average.group_ends)
        compare_group<Score>(average, std::exchange(begin, end), end, sweep, chunk, {&counts(0, t)},
                             t);
    }
  };
  with_any_score(sweep.family, run);
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(jackknife);

void ridge_jackknife(const RidgeAverage& average, const Sweep& sweep, Chunk& chunk,
                     Panels<std::int32_t>& counts) {
  HWY_DYNAMIC_DISPATCH(jackknife)(average, sweep, chunk, counts);
}

}  // namespace coverset::kernels
#endif
