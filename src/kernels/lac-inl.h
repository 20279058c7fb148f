// LAC, as the log-odds against the label, swept over support rows whose logits move by one column.
#if defined(COVERSET_KERNELS_LAC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_LAC_INL_H
#undef COVERSET_KERNELS_LAC_INL_H
#else
#define COVERSET_KERNELS_LAC_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

/// The images' log-odds against each candidate, less the tolerance.
HWY_INLINE void lac_thresholds(const Images& images, const Sweep& sweep, Column out) {
  Vec first = all(-hwy::HighestValue<float>());
  Vec second = first;
  for (std::size_t c = 0; c < images.classes; ++c) {
    second = hn::Max(second, hn::Min(first, images.logits[c]));
    first = hn::Max(first, images.logits[c]);
  }
  // The sum without one top class, relative to the runner-up. Subtracting the top would cancel.
  Vec below_top = all(-1);
  for (std::size_t c = 0; c < images.classes; ++c) {
    below_top += exp2(hn::Min(images.logits[c], second) - second);
  }
  const Vec total = hn::MulAdd(below_top, exp2(second - first), all(1));
  for (std::size_t y = 0; y < images.classes; ++y) {
    const Mask is_top = images.logits[y] == first;
    const Vec others = hn::IfThenElse(is_top, below_top, total - exp2(images.logits[y] - first));
    const Vec gap = hn::IfThenElse(is_top, second, first) - images.moved[y];
    out.set(y, gap + hn::Log2(Floats{}, others) - all(sweep.tolerance * bits_per_nat));
  }
}

/// For a Row in which every candidate multiplies its own column's odds by the same `boost`.
/// Relative to the row's own label, and before any move, it gives `odds(c)` and their `total`.
class LacByOdds {
 public:
  static constexpr std::size_t columns = 1;

  HWY_INLINE LacByOdds(const Images& images, const Sweep& sweep, Scratch& scratch, Counts counts)
      : classes_(images.classes),
        rounding_(1 + static_cast<float>(classes_) * 0x1p-24F),
        thresholds_(scratch.take(classes_)),
        counts_(counts) {
    lac_thresholds(images, sweep, thresholds_);
    for (std::size_t y = 0; y < classes_; ++y) {
      const Vec threshold = exp2(hn::Min(thresholds_[y], all(compared_range)));
      thresholds_.set(y, hn::IfThenElseZero(thresholds_[y] > all(-compared_range), threshold));
    }
  }

  template <class Row>
  HWY_INLINE void count_own(const Row& row, IntVec weight, float /*draw*/) const {
    counts_.add(row.label, row.total >= thresholds_[row.label] * row.boost, weight);
  }

  template <class Row>
  HWY_INLINE void count_others(const Row& row, IntVec weight, float /*draw*/) const {
    // A boost far below 1 cancels against the total. Adding the most that the sum can have lost
    // to rounding makes that err towards keeping the label.
    const Vec total = row.total * all(rounding_);
    const Vec change = row.boost - all(1);
    for (std::size_t y = 0; y < classes_; ++y) {
      if (y == row.label) continue;
      counts_.add(y, hn::MulAdd(row.odds(y), change, total) >= thresholds_[y], weight);
    }
  }

 private:
  std::size_t classes_;
  float rounding_;
  Column thresholds_;
  Counts counts_;
};

/// Needs no exponential and has no range to overflow, but only suits a Row whose unmoved logits
/// are the same for every image, so that it can give, relative to its own unmoved logit:
///   log_rest(c)     the log-sum-exp of the classes other than its own and c
///   moved_logit(c)  class c's logit when it is the candidate
class LacByLogits {
 public:
  static constexpr std::size_t columns = 1;

  HWY_INLINE LacByLogits(const Images& images, const Sweep& sweep, Scratch& scratch, Counts counts)
      : classes_(images.classes), thresholds_(scratch.take(classes_)), counts_(counts) {
    lac_thresholds(images, sweep, thresholds_);
  }

  template <class Row>
  HWY_INLINE void count_own(const Row& row, IntVec weight, float /*draw*/) const {
    const std::size_t y = row.label;
    counts_.add(y, row.log_rest(y) - row.moved_logit(y) >= thresholds_[y], weight);
  }

  template <class Row>
  HWY_INLINE void count_others(const Row& row, IntVec weight, float /*draw*/) const {
    for (std::size_t y = 0; y < classes_; ++y) {
      if (y == row.label) continue;
      counts_.add(y, log_sum_reaches(row.log_rest(y), row.moved_logit(y), thresholds_[y]), weight);
    }
  }

 private:
  /// Whether log2(2^a + 2^b) >= threshold. That is max(a, b) + log2(1 + 2^-gap), and the second
  /// term is within 1.1e-4 of the minimax ratio below, whose denominator is positive.
  static HWY_INLINE Mask log_sum_reaches(Vec a, Vec b, Vec threshold) {
    const Vec gap = hn::Min(hn::AbsDiff(a, b), all(14));
    Vec numerator = hn::MulAdd(all(-0.044703064F), gap, all(1.6094776F));
    numerator = hn::MulAdd(numerator, gap, all(-19.809324F));
    numerator = hn::MulAdd(numerator, gap, all(84.472412F));
    Vec denominator = hn::MulAdd(gap + all(5.1572647F), gap, all(22.576965F));
    denominator = hn::MulAdd(denominator, gap, all(84.463641F));
    return numerator >= (threshold - hn::Max(a, b)) * denominator;
  }

  std::size_t classes_;
  Column thresholds_;
  Counts counts_;
};

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
