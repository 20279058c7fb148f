// A row's LAC score is first bounded, by one more product. Its exponentials are taken only if the
// bounds leave a comparison open, so the counts are those of taking them all.
#include <bit>

#include "kernels/product.h"
#include "kernels/ridge.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ridge_sweep.cpp"
#include <hwy/foreach_target.h>

#include "kernels/hopeless-inl.h"
#include "kernels/ridge_rows-inl.h"
#include "kernels/scores-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

/// With few classes, a row's score costs no more than finding the labels that it can meet.
bool sifts_labels(const Sweep& sweep, const Chunk& chunk) {
  constexpr std::size_t fewest_classes = 24;
  return sweep.all_candidates && chunk.logits.rows() >= fewest_classes;
}

/// The labels that are not hopeless. Slot s holds the s-th such label of each image.
class Survivors {
 public:
  static constexpr std::size_t columns = 3;

  HWY_INLINE Survivors(std::size_t classes, Scratch& scratch)
      : classes_(classes),
        thresholds_(scratch.take(classes)),
        labels_(scratch.take(classes)),
        counts_(scratch.take(classes)) {}

  /// False if so many are left that sweeping all is no slower.
  HWY_INLINE bool gather(Column thresholds, Vec cut) {
    std::array<float, lanes> cuts;
    store(cut, cuts.data());
    for (std::size_t s = 0; s < classes_; ++s) {
      thresholds_.set(s, all(struck));
      labels_.set(s, all(0));
      counts_.set(s, all(0));
    }
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      std::size_t s = 0;
      for (std::size_t y = 0; y < classes_; ++y) {
        if (thresholds.at(y, lane) >= cuts[lane]) continue;
        thresholds_.at(s, lane) = thresholds.at(y, lane);
        labels_.at(s++, lane) = static_cast<float>(y);
      }
      slots_ = std::max(slots_, s);
    }
    return 2 * slots_ <= classes_;
  }

  HWY_INLINE bool are_settled_by(const Band& band) const {
    Vec nearest = all(struck);
    for (std::size_t s = 0; s < slots_; ++s)
      nearest = hn::Min(nearest, hn::AbsDiff(band.centre, thresholds_[s]));
    return hn::AllTrue(Floats{}, nearest > band.radius);
  }

  HWY_INLINE void count(const Band& band, std::size_t label, IntVec weight) const {
    for (std::size_t s = 0; s < slots_; ++s) {
      const Mask as_high =
          hn::AndNot(labels_[s] == all(static_cast<float>(label)), band.centre > thresholds_[s]);
      counts_.set(
          s, hn::BitCast(Floats{}, add_where(as_high, hn::BitCast(Ints{}, counts_[s]), weight)));
    }
  }

  HWY_INLINE void add_to(Panels<std::int32_t>& counts, std::size_t t) const {
    for (std::size_t s = 0; s < slots_; ++s) {
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        counts(static_cast<std::size_t>(labels_.at(s, lane)), t + lane) +=
            std::bit_cast<std::int32_t>(counts_.at(s, lane));
      }
    }
  }

 private:
  std::size_t classes_;
  std::size_t slots_ = 0;
  Column thresholds_;
  Column labels_;
  Column counts_;  // Integers, in the bits of floats.
};

HWY_INLINE Vec hopeless_cut(const RidgeRows& rows, Column thresholds, Column bounds,
                            const Sweep& sweep, const Chunk& chunk, std::size_t t) {
  rows.for_each([&](const Pulled& row) HWY_ATTR {
    const Band band = rows.band(row, true);
    bounds.set(row.index, band.centre + band.radius + hn::Max(hn::Neg(row.shift), all(0)));
  });
  Range sought = Range::empty();
  for (std::size_t y = 0; y < chunk.logits.rows(); ++y) sought.include(thresholds[y]);
  return hopeless_from(bounds, sought.low, sought.high, sweep, chunk, t);
}

HWY_NOINLINE void sweep_lac(const RidgeRanked& ranked, const Sweep& sweep, Chunk& chunk,
                            Panels<std::int32_t>& counts, std::size_t t) {
  const std::size_t classes = chunk.logits.rows();
  Scratch scratch(chunk, RidgeRows::columns(ranked) + ranked.labels.size() +
                             (LacByOdds::columns + Survivors::columns) * classes);
  const RidgeRows rows(ranked, chunk, t, scratch);
  const Counts own{&counts(0, t)};
  const LacByOdds score(images_at(chunk, chunk.logits, t), sweep, scratch, own);
  const Column thresholds = score.log_thresholds();
  Survivors survivors(classes, scratch);
  const bool sifts = sifts_labels(sweep, chunk);
  const Vec cut =
      sifts ? hopeless_cut(rows, thresholds, scratch.take(ranked.labels.size()), sweep, chunk, t)
            : all(0);
  const bool few_survive = sifts && survivors.gather(thresholds, cut);

  rows.for_each([&](const Pulled& row) HWY_ATTR {
    const IntVec weight = weight_of(sweep, row.index, chunk, t);
    if (!sweep.all_candidates || few_survive) {
      const Band band = rows.band(row, few_survive);
      const Vec excess = band.centre - row.shift - thresholds[row.label];
      // For p-values, the hopeless labels must be out of this row's reach.
      const bool others_settled =
          !few_survive ||
          ((sweep.skips || hn::AllTrue(Floats{}, band.centre + band.radius < cut)) &&
           survivors.are_settled_by(band));
      if (others_settled && hn::AllTrue(Floats{}, hn::Abs(excess) > band.radius)) {
        own.add(sweep.slot(row.index, row.label), excess > all(0), weight);
        if (few_survive) survivors.count(band, row.label, weight);
        return;
      }
    }
    const RidgeRow odds = rows.odds(row);
    score.count_own(odds, sweep.slot(row.index, row.label), weight);
    if (sweep.all_candidates) score.count_others(odds, weight);
  });
  if (few_survive) survivors.add_to(counts, t);
}

template <class Score>
HWY_NOINLINE void sweep_with(const RidgeRanked& ranked, const Sweep& sweep, Chunk& chunk,
                             Panels<std::int32_t>& counts, std::size_t t) {
  Scratch scratch(chunk, RidgeRows::columns(ranked) + Score::columns * chunk.logits.rows());
  const RidgeRows rows(ranked, chunk, t, scratch);
  const Score score(images_at(chunk, chunk.logits, t), sweep, scratch, {&counts(0, t)});
  rows.for_each([&](const Pulled& row) HWY_ATTR {
    const RidgeRow odds = rows.odds(row);
    const IntVec weight = weight_of(sweep, row.index, chunk, t);
    score.count_own(odds, sweep.slot(row.index, row.label), weight, sweep.draws[row.index]);
    if (sweep.all_candidates) score.count_others(odds, weight, sweep.draws[row.index]);
  });
}

void sweep_ridge(const RidgeRanked& ranked, const Sweep& sweep, Chunk& chunk,
                 Panels<std::int32_t>& counts) {
  if (sweep.family == Sweep::Family::lac) {
    if (!sweep.all_candidates || sifts_labels(sweep, chunk))
      multiply(ranked.slopes, chunk.solved, chunk.size, chunk.drifts, ranked.labels.size());
    for (std::size_t t = 0; t < chunk.size; t += lanes) sweep_lac(ranked, sweep, chunk, counts, t);
    return;
  }
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    with_score(sweep.family, [&]<class Score>(std::type_identity<Score>)
                                 HWY_ATTR { sweep_with<Score>(ranked, sweep, chunk, counts, t); });
  }
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(sweep_ridge);

void ridge_sweep(const RidgeRanked& ranked, const Sweep& sweep, Chunk& chunk,
                 Panels<std::int32_t>& counts) {
  HWY_DYNAMIC_DISPATCH(sweep_ridge)(ranked, sweep, chunk, counts);
}

}  // namespace coverset::kernels
#endif
