// Settles most of LAC's comparisons over FixedLogits a strip of rows at a time.
#if defined(COVERSET_KERNELS_STRIPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_STRIPS_INL_H
#undef COVERSET_KERNELS_STRIPS_INL_H
#else
#define COVERSET_KERNELS_STRIPS_INL_H
#endif

#include "kernels/strip_bounds-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

constexpr std::size_t strips_for(std::size_t rows) { return (rows + strip_rows - 1) / strip_rows; }

/// The rows of a block that the bounds leave open, for one candidate and one image.
struct Doubt {
  std::size_t label;
  std::size_t image;
  std::size_t first;
  std::size_t end;
};

/// A list of those, packed so that a vector of them is added with no branch. A block has under
/// 256 strips.
class Doubts {
 public:
  explicit Doubts(std::size_t most)
      : values_(Matrix<std::int32_t>::uninitialised(2, most + lanes)) {}

  void clear() { size_ = 0; }
  std::size_t size() const { return size_; }

  /// For those of the images from t up to `images` that have a strip from `first` up to `end`.
  HWY_INLINE void add(std::size_t label, std::size_t t, std::size_t images, IntVec first,
                      IntVec end) {
    const IntVec image = hn::Iota(Ints{}, static_cast<std::int32_t>(t));
    hn::StoreU(all_ints(label), Ints{}, &values_(0, size_));
    size_ += hn::CompressStore(hn::ShiftLeft<16>(image) + hn::ShiftLeft<8>(first) + end,
                               hn::And(first < end, image < all_ints(images)), Ints{},
                               &values_(1, size_));
  }
  HWY_INLINE Doubt operator[](std::size_t k) const {
    const auto packed = static_cast<std::size_t>(values_(1, k));
    return {static_cast<std::size_t>(values_(0, k)), packed >> 16, (packed >> 8 & 255) * strip_rows,
            (packed & 255) * strip_rows};
  }

 private:
  Matrix<std::int32_t> values_;
  std::size_t size_ = 0;
};

/// The support's strips as one chunk meets them.
class Strips {
 public:
  Strips(const FixedLogits& fixed, const Sweep& sweep, Chunk& chunk)
      : fixed_(fixed),
        sweep_(sweep),
        chunk_(chunk),
        classes_(chunk.thresholds.rows()),
        rows_(Matrix<StripRows>::uninitialised(fixed.blocks() * vectors, fixed.strips() + 1)),
        ends_(classes_),
        doubts_(classes_ * chunk.size) {
    for (std::size_t t = 0; t < chunk.size; t += lanes) {
      for (std::size_t block = 0; block < fixed.blocks(); ++block) summarise(block, t);
    }
  }

  /// Raises each label's ceiling over the rows of other classes whose totals are within the
  /// image's cut.
  void raise_ceilings(const PerImage<float>& cuts) {
    for (std::size_t block = 0; block < fixed_.blocks(); ++block) {
      for (std::size_t y = 0; y < classes_; ++y) {
        for (std::size_t t = 0; t < chunk_.size; t += lanes) {
          const Candidate candidate(fixed_, chunk_, y, t);
          const StripRows& whole = rows_at(block, t).back();
          const Vec top = hn::Min(whole.totals.high, load(&cuts[t])) +
                          candidate.moves(whole, strips_at(block, y).back()).high;
          const Column ceilings = column_of(chunk_.ceilings, t);
          ceilings.set(y, hn::Max(ceilings[y], top + candidate.room()));
        }
      }
    }
  }

  /// Counts the block's rows of other classes that surely reach the chunk's thresholds, and gives
  /// those that may.
  HWY_NOINLINE const Doubts& settle(std::size_t block, Panels<std::int32_t>& counts) {
    const auto rows = fixed_.rows_of(block);
    doubts_.clear();
    for (std::size_t y = 0; y < classes_; ++y) {
      for (std::size_t t = 0; t < chunk_.size; t += lanes)
        settle_label(block, strips_for(rows.size()), y, t, {&counts(0, t)});
    }
    // The strips' weights include the candidate's own rows, which are counted elsewhere. Until
    // they are taken off, a count may have wrapped around.
    for (std::size_t t = 0; t < chunk_.size; t += lanes) {
      const Counts taken{&counts(0, t)};
      for (std::size_t k = 0; k < rows.size(); ++k) {
        const auto y = static_cast<std::size_t>(fixed_.labels[rows[k]]);
        const auto counted = hn::LoadU(Ints{}, &ends_(y, t)) < all_ints(k / strip_rows + 1);
        taken.add(y, hn::RebindMask(Floats{}, counted),
                  hn::Neg(weight_of(sweep_, rows[k], chunk_, t)));
      }
    }
    return doubts_;
  }

 private:
  static constexpr std::size_t vectors = chunk_rows / lanes;

  HWY_INLINE std::span<StripRows> rows_at(std::size_t block, std::size_t t) {
    return rows_.row(block * vectors + t / lanes);
  }
  HWY_INLINE std::span<const FixedLogits::Strip> strips_at(std::size_t block, std::size_t y) const {
    return fixed_.by_strip.row(block * classes_ + y);
  }

  HWY_INLINE void summarise(std::size_t block, std::size_t t) {
    const auto rows = fixed_.rows_of(block);
    const Column products = column_of(chunk_.products, t);
    StripRows whole = StripRows::none();
    for (std::size_t k = 0; k < rows.size(); k += strip_rows) {
      const auto own = rows.subspan(k, std::min(strip_rows, rows.size() - k));
      StripRows strip = StripRows::none();
      strip.totals = {all(fixed_.log_totals[own.front()]), all(fixed_.log_totals[own.back()])};
      for (const std::size_t i : own) {
        strip.added.include(all(fixed_.weight) * products[i]);
        strip.weight += weight_of(sweep_, i, chunk_, t);
      }
      rows_at(block, t)[k / strip_rows] = strip;
      whole.include(strip);
    }
    rows_at(block, t).back() = whole;
  }

  /// No row counts in the strips before `first`, and all do in those from `end` on.
  HWY_INLINE void settle_label(std::size_t block, std::size_t count, std::size_t y, std::size_t t,
                               Counts counts) {
    const Candidate candidate(fixed_, chunk_, y, t);
    const auto rows = rows_at(block, t);
    const auto strips = strips_at(block, y);
    const Range widest = candidate.moves(rows.back(), strips.back());
    const auto whole = candidate.all_count(rows.back(), widest);
    IntVec first = all_ints(count);
    IntVec end = hn::IfThenZeroElse(whole, first);
    IntVec sure = hn::IfThenElseZero(whole, rows.back().weight);
    if (!hn::AllTrue(Ints{}, hn::Or(whole, candidate.none_counts(rows.back(), widest)))) {
      std::size_t s = 0;
      while (s < count && hn::AllTrue(Ints{}, candidate.none_counts(rows[s], widest))) ++s;
      end = all_ints(s);
      sure = all_ints(0);
      for (; s < count; ++s) {
        const Range moves = candidate.moves(rows[s], strips[s]);
        const auto every = candidate.all_count(rows[s], moves);
        first = hn::IfThenElse(candidate.none_counts(rows[s], moves), first,
                               hn::Min(first, all_ints(s)));
        end = hn::IfThenElse(every, end, all_ints(s + 1));
        sure = hn::IfThenElseZero(every, sure + rows[s].weight);
      }
      doubts_.add(y, t, chunk_.size, first, end);
    }
    hn::StoreU(end, Ints{}, &ends_(y, t));
    counts.add(y, hn::FirstN(Floats{}, lanes), sure);
  }

  const FixedLogits& fixed_;
  const Sweep& sweep_;
  Chunk& chunk_;
  std::size_t classes_;
  Matrix<StripRows> rows_;
  Panels<std::int32_t> ends_;  // Of the block in hand.
  Doubts doubts_;
};

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
