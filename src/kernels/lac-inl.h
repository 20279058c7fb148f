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

/// For a Row that gives odds relative to its own label:
///   odds(c)        class c's, before any move
///   moved_odds(c)  class c's when it is the candidate
///   own_odds(c)    class c's when the row's own label is the candidate
class LacByOdds {
 public:
  static constexpr std::size_t columns = 2;

  HWY_INLINE LacByOdds(const Images& images, const Sweep& sweep, Scratch& scratch, Counts counts)
      : classes_(images.classes),
        thresholds_(scratch.take(classes_)),
        before_(scratch.take(classes_)),
        counts_(counts) {
    lac_thresholds(images, sweep, thresholds_);
    for (std::size_t y = 0; y < classes_; ++y) {
      const Vec threshold = exp2(hn::Min(thresholds_[y], all(compared_range)));
      thresholds_.set(y, hn::IfThenElseZero(thresholds_[y] > all(-compared_range), threshold));
    }
  }

  template <class Row>
  HWY_INLINE void count_own(const Row& row, std::int32_t weight, float /*draw*/) const {
    Vec odds = all(0);
    for (std::size_t c = 0; c < classes_; ++c) {
      if (c != row.label) odds += row.own_odds(c);
    }
    counts_.add(row.label, odds >= thresholds_[row.label], weight);
  }

  template <class Row>
  HWY_INLINE void count_others(const Row& row, std::int32_t weight, float /*draw*/) const {
    // Sums before and after each column, since taking it off a total would cancel.
    Vec sum = all(0);
    for (std::size_t c = 0; c < classes_; ++c) {
      if (c == row.label) continue;
      before_.set(c, sum);
      sum += row.odds(c);
    }
    Vec after = all(0);
    for (std::size_t y = classes_; y-- > 0;) {
      if (y == row.label) continue;
      counts_.add(y, before_[y] + after + row.moved_odds(y) >= thresholds_[y], weight);
      after += row.odds(y);
    }
  }

 private:
  std::size_t classes_;
  Column thresholds_;
  Column before_;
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
  HWY_INLINE void count_own(const Row& row, std::int32_t weight, float /*draw*/) const {
    const std::size_t y = row.label;
    counts_.add(y, row.log_rest(y) - row.moved_logit(y) >= thresholds_[y], weight);
  }

  template <class Row>
  HWY_INLINE void count_others(const Row& row, std::int32_t weight, float /*draw*/) const {
    for (std::size_t y = 0; y < classes_; ++y) {
      if (y == row.label) continue;
      counts_.add(y, log_sum_reaches(row.log_rest(y), row.moved_logit(y), thresholds_[y]), weight);
    }
  }

 private:
  /// Whether log2(2^a + 2^b) >= threshold. That is max(a, b) + log2(1 + 2^-gap), and the second
  /// term is within 3e-5 of the minimax ratio below, whose denominator is positive.
  static HWY_INLINE Mask log_sum_reaches(Vec a, Vec b, Vec threshold) {
    const Vec gap = hn::Min(hn::AbsDiff(a, b), all(15));
    Vec numerator = hn::MulAdd(all(-0.00035357175F), gap, all(0.014505991F));
    numerator = hn::MulAdd(numerator, gap, all(-0.20450041F));
    numerator = hn::MulAdd(numerator, gap, all(0.99997844F));
    Vec denominator = hn::MulAdd(all(0.0014784160F), gap, all(0.010759825F));
    denominator = hn::MulAdd(denominator, gap, all(0.076800886F));
    denominator = hn::MulAdd(denominator, gap, all(0.29507392F));
    denominator = hn::MulAdd(denominator, gap, all(1));
    return numerator >= (threshold - hn::Max(a, b)) * denominator;
  }

  std::size_t classes_;
  Column thresholds_;
  Counts counts_;
};

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
