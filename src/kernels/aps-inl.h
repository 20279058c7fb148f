// APS and RAPS, swept over support rows whose logits move by one column.
#if defined(COVERSET_KERNELS_APS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_APS_INL_H
#undef COVERSET_KERNELS_APS_INL_H
#else
#define COVERSET_KERNELS_APS_INL_H
#endif

#include <cmath>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

/// Compares tails, 1 - APS, which keep their precision where APS rounds to 1.
/// A Row gives odds relative to its own label:
///   odds(c)        class c's, before any move
///   moved_odds(c)  class c's when it is the candidate
///   own_odds(c)    class c's when the row's own label is the candidate
class ApsByOdds {
 public:
  static constexpr std::size_t columns = 4;

  HWY_INLINE ApsByOdds(const Images& images, const Sweep& sweep, Scratch& scratch, Counts counts)
      : classes_(images.classes),
        penalty_(sweep.rank_penalty),
        row_factor_(1 - sweep.tolerance / 2),
        tails_(scratch.take(classes_)),
        beaten_(scratch.take(classes_)),
        total_before_(scratch.take(classes_)),
        below_before_(scratch.take(classes_)),
        counts_(counts) {
    const Vec floor = all(std::copysign(std::exp2(-compared_range), sweep.tolerance));
    for (std::size_t y = 0; y < classes_; ++y) {
      Sums sums = Sums::zero();
      for (std::size_t c = 0; c < classes_; ++c) {
        if (c != y) sums.add(exp2(images.logits[c] - images.moved[y]));
      }
      const Vec tail = (sums.below + images.draw) / (sums.total + all(1));
      tails_.set(y, hn::MulAdd(tail, all(1 + sweep.tolerance / 2), floor));
      beaten_.set(y, sums.beaten);
    }
  }

  template <class Row>
  HWY_INLINE void count_own(const Row& row, std::size_t slot, IntVec weight, float draw) const {
    Sums sums = Sums::zero();
    for (std::size_t c = 0; c < classes_; ++c) {
      if (c != row.label) sums.add(row.own_odds(c));
    }
    counts_.add(slot, scores_as_high(sums, draw, row.label), weight);
  }

  template <class Row>
  HWY_INLINE void count_others(const Row& row, IntVec weight, float draw) const {
    // Sums before and after each column, since taking it off a total would cancel.
    Sums whole = Sums::zero();
    for (std::size_t c = 0; c < classes_; ++c) {
      if (c == row.label) continue;
      total_before_.set(c, whole.total);
      below_before_.set(c, whole.below);
      whole.add(row.odds(c));
    }
    Sums after = Sums::zero();
    for (std::size_t y = classes_; y-- > 0;) {
      if (y == row.label) continue;
      const Vec odds = row.odds(y);
      Sums moved{.total = total_before_[y] + after.total,
                 .below = below_before_[y] + after.below,
                 .beaten = whole.beaten - hn::IfThenElseZero(odds <= all(1), all(1))};
      moved.add(row.moved_odds(y));
      counts_.add(y, scores_as_high(moved, draw, y), weight);
      after.add(odds);
    }
  }

 private:
  /// Over the other classes. `below` and `beaten` cover those no likelier than the label.
  struct Sums {
    // With no defaults, since GCC 12 compiles an implicit constructor for the wrong target.
    Vec total;
    Vec below;
    Vec beaten;

    static HWY_INLINE Sums zero() { return {all(0), all(0), all(0)}; }

    HWY_INLINE void add(Vec odds) {
      const Mask is_below = odds <= all(1);
      total += odds;
      below += hn::IfThenElseZero(is_below, odds);
      beaten += hn::IfThenElseZero(is_below, all(1));
    }
  };

  HWY_INLINE Mask scores_as_high(const Sums& row, float draw, std::size_t y) const {
    const Vec largest_tail = hn::MulAdd(all(penalty_), beaten_[y] - row.beaten, tails_[y]);
    return (row.below + all(draw)) * all(row_factor_) <= largest_tail * (row.total + all(1));
  }

  std::size_t classes_;
  float penalty_;
  float row_factor_;
  Column tails_;
  Column beaten_;
  Column total_before_;
  Column below_before_;
  Counts counts_;
};

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
