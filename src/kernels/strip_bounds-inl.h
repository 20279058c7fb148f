// Bounds on how far an image and a candidate can move the LAC scores of a strip of FixedLogits.
#if defined(COVERSET_KERNELS_STRIP_BOUNDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_STRIP_BOUNDS_INL_H
#undef COVERSET_KERNELS_STRIP_BOUNDS_INL_H
#else
#define COVERSET_KERNELS_STRIP_BOUNDS_INL_H
#endif

#include "kernels/fixed_logits.h"
#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

/// For x >= 0, the chords of 2^x between whole numbers, which is how a float's bits count.
HWY_INLINE Vec above_exp2(Vec x) {
  // Adding 2^9 leaves the biased exponent and its fraction in the low 23 bits.
  const Vec fixed_point = hn::Min(x, all(exp2_range)) + all(0x1p9F + 127);
  return hn::BitCast(Floats{}, hn::ShiftLeft<9>(hn::BitCast(Ints{}, fixed_point)));
}

/// A strip's rows as a vector of images meets them.
struct StripRows {
  Range totals;  ///< Their scores before any move.
  Range added;   ///< Weight x product.
  IntVec weight;

  static HWY_INLINE StripRows none() { return {Range::empty(), Range::empty(), all_ints(0)}; }
  HWY_INLINE void include(const StripRows& other) {
    totals.include(other.totals);
    added.include(other.added);
    weight += other.weight;
  }
};

/// One candidate, for a vector of images.
class Candidate {
 public:
  HWY_INLINE Candidate(const FixedLogits& fixed, Chunk& chunk, std::size_t y, std::size_t t)
      : scale_(column_of(chunk.scales, t)[y]), rescale_(scale_ - all(fixed.scales[y])) {
    const Vec threshold = column_of(chunk.thresholds, t)[y];
    // Room for the comparison's approximation, and for rounding, which an image that nearly
    // cancels a class's weight magnifies.
    const Vec stretch = hn::MulAdd(scale_, all(1 / fixed.scales[y]), all(2));
    const Vec magnitude = hn::MulAdd(stretch, all(fixed.largest_logit), hn::Abs(threshold));
    room_ = hn::MulAdd(all(1e-6F), magnitude, all(1e-3F));
    if (fixed.has_text)
      room_ += hn::Abs(column_of(chunk.changes, t)[y]) * scale_ * all(fixed.largest_text_dot);
    threshold_ = {threshold - room_, threshold + room_};
  }

  /// How far the rows' scores can move. If the candidate has the share p of a row's total and its
  /// logit moves by d, the score moves by log2(1 + p (2^d - 1)). That is at least p d, and for
  /// d > 0 it is at most d and at most p (2^d - 1) / ln 2.
  HWY_INLINE Range moves(const StripRows& rows, const FixedLogits::Strip& strip) const {
    const Vec one = rescale_ * all(strip.least_dot);
    const Vec other = rescale_ * all(strip.most_dot);
    const Vec rise = hn::Max(hn::MulAdd(scale_, rows.added.high, hn::Max(one, other)), all(0));
    const Vec fall = hn::Min(hn::MulAdd(scale_, rows.added.low, hn::Min(one, other)), all(0));
    const Vec growth = hn::MulSub(above_exp2(rise), all(bits_per_nat), all(bits_per_nat));
    return {all(strip.share) * fall, hn::Min(rise, all(strip.share) * growth)};
  }

  /// What the `moves` leave out.
  HWY_INLINE Vec room() const { return room_; }
  HWY_INLINE hn::Mask<Ints> none_counts(const StripRows& rows, const Range& moves) const {
    return hn::RebindMask(Ints{}, rows.totals.high + moves.high < threshold_.low);
  }
  HWY_INLINE hn::Mask<Ints> all_count(const StripRows& rows, const Range& moves) const {
    return hn::RebindMask(Ints{}, rows.totals.low + moves.low > threshold_.high);
  }

 private:
  Vec scale_;
  Vec rescale_;
  Vec room_;
  Range threshold_;
};

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
