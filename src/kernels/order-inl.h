// SAPS, top-k and margin, swept over support rows whose logits move by one column.
#if defined(COVERSET_KERNELS_ORDER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_ORDER_INL_H
#undef COVERSET_KERNELS_ORDER_INL_H
#else
#define COVERSET_KERNELS_ORDER_INL_H
#endif

#include <cmath>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

/// The odds of the classes other than a row's label, relative to that label.
struct Others {
  Vec best = all(0);
  Vec rest = all(0);      ///< The sum without the best, since taking it off a total would cancel.
  Vec likelier = all(0);  ///< How many are above 1.

  HWY_INLINE void include(Vec odds) {
    rest += hn::Min(best, odds);
    best = hn::Max(best, odds);
  }
  HWY_INLINE void add(Vec odds) {
    include(odds);
    likelier += hn::IfThenElseZero(odds > all(1), all(1));
  }
};

// Each form gives its score, raised by `slack` times its sensitivity.

struct SapsForm {
  static HWY_INLINE Vec score(const Others& others, Vec draw, float slack) {
    const Vec largest = hn::Max(others.best, all(1)) / (others.best + others.rest + all(1));
    const Vec later = hn::MulAdd(all(saps_weight), others.likelier - draw, largest);
    const Vec value = hn::IfThenElse(others.likelier == all(0), (all(1) - draw) * largest, later);
    return hn::MulAdd(all(slack), largest, value);
  }
};

struct TopKForm {
  static HWY_INLINE Vec score(const Others& others, Vec draw, float slack) {
    return hn::MulSub(others.likelier + all(1), all(1 + slack * top_k_sensitivity), draw);
  }
};

/// (1 + m) / (1 - m) for the margin m.
struct MarginForm {
  static HWY_INLINE Vec score(const Others& others, Vec /*draw*/, float slack) {
    const Vec ratio = hn::MulAdd(all(2), others.best, others.rest) / (others.rest + all(2));
    return all(1 + slack) *
           hn::Clamp(ratio, all(std::exp2(-compared_range)), all(std::exp2(compared_range)));
  }
};

/// For the same kind of Row as ApsByOdds.
template <class Form>
class ByOrder {
 public:
  static constexpr std::size_t columns = 3;

  HWY_INLINE ByOrder(const Images& images, const Sweep& sweep, Scratch& scratch, Counts counts)
      : classes_(images.classes),
        slack_(sweep.tolerance / 2),
        thresholds_(scratch.take(classes_)),
        best_before_(scratch.take(classes_)),
        rest_before_(scratch.take(classes_)),
        counts_(counts) {
    for (std::size_t y = 0; y < classes_; ++y) {
      Others others{};
      for (std::size_t c = 0; c < classes_; ++c) {
        if (c != y) others.add(exp2(images.logits[c] - images.moved[y]));
      }
      thresholds_.set(y, Form::score(others, images.draw, -slack_));
    }
  }

  template <class Row>
  HWY_INLINE void count_own(const Row& row, std::size_t slot, IntVec weight, float draw) const {
    Others others{};
    for (std::size_t c = 0; c < classes_; ++c) {
      if (c != row.label) others.add(row.own_odds(c));
    }
    counts_.add(slot, scores_as_high(others, row.label, draw), weight);
  }

  template <class Row>
  HWY_INLINE void count_others(const Row& row, IntVec weight, float draw) const {
    Others whole{};
    for (std::size_t c = 0; c < classes_; ++c) {
      if (c == row.label) continue;
      best_before_.set(c, whole.best);
      rest_before_.set(c, whole.rest);
      whole.add(row.odds(c));
    }
    Others after{};
    for (std::size_t y = classes_; y-- > 0;) {
      if (y == row.label) continue;
      const Vec odds = row.odds(y);
      Others moved{.best = best_before_[y],
                   .rest = rest_before_[y] + after.rest,
                   .likelier = whole.likelier - hn::IfThenElseZero(odds > all(1), all(1))};
      moved.include(after.best);
      moved.add(row.moved_odds(y));
      counts_.add(y, scores_as_high(moved, y, draw), weight);
      after.include(odds);
    }
  }

 private:
  HWY_INLINE Mask scores_as_high(const Others& others, std::size_t y, float draw) const {
    return Form::score(others, all(draw), slack_) >= thresholds_[y];
  }

  std::size_t classes_;
  float slack_;
  Column thresholds_;
  Column best_before_;
  Column rest_before_;
  Counts counts_;
};

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
