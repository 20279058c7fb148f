// How the images of one vector move the support's rows under `ridge`.
#if defined(COVERSET_KERNELS_RIDGE_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_RIDGE_ROWS_INL_H
#undef COVERSET_KERNELS_RIDGE_ROWS_INL_H
#else
#define COVERSET_KERNELS_RIDGE_ROWS_INL_H
#endif

#include "kernels/lanes-inl.h"
#include "kernels/ridge.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

/// Every candidate adds the same amount to its own column, so one exponential serves them all.
struct RidgeRow {
  std::size_t label;
  Column base_odds;
  Vec total;
  Vec boost;

  HWY_INLINE Vec odds(std::size_t c) const { return base_odds[c]; }
  HWY_INLINE Vec moved_odds(std::size_t c) const { return base_odds[c] * boost; }
  HWY_INLINE Vec own_odds(std::size_t c) const { return base_odds[c] * (all(1) / boost); }
};

/// The sum of coefficients[j] x vectors[j], in four chains so that none waits for another.
HWY_INLINE Vec combine(const float* coefficients, Column vectors, std::size_t count) {
  Vec a = all(coefficients[0]) * vectors[0];
  if (count == 1) return a;
  Vec b = all(0);
  Vec c = all(0);
  Vec d = all(0);
  std::size_t j = 1;
  for (; j + 4 <= count; j += 4) {
    a = hn::MulAdd(all(coefficients[j]), vectors[j], a);
    b = hn::MulAdd(all(coefficients[j + 1]), vectors[j + 1], b);
    c = hn::MulAdd(all(coefficients[j + 2]), vectors[j + 2], c);
    d = hn::MulAdd(all(coefficients[j + 3]), vectors[j + 3], d);
  }
  for (; j < count; ++j) a = hn::MulAdd(all(coefficients[j]), vectors[j], a);
  return (a + b) + (c + d);
}

/// A support row, and its group's rows from `begin` to `end`.
struct Pulled {
  std::size_t index;
  std::size_t begin;
  std::size_t end;
  std::size_t label;
  Vec shift;  ///< gain x pull, in bits.
  Vec range;  ///< No two classes' moves differ by more, in bits.
  const float* slope_block;
};

struct Band {
  Vec centre;
  Vec radius;
};

class RidgeRows {
 public:
  static std::size_t columns(const RidgeTables& tables) {
    return 2 * tables.class_balance.size() + tables.labels.size();
  }

  /// Also fills the tile's `more_novel`.
  HWY_INLINE RidgeRows(const RidgeTables& tables, Tile& tile, std::size_t t, Scratch& scratch)
      : tables_(tables),
        classes_(tables.class_balance.size()),
        u_(column_of(tile.solved, t)),
        f_(u_.from(tables.labels.size())),
        drifts_(column_of(tile.drifts, t)),
        shifts_(scratch.take(tables.labels.size())),
        partials_(scratch.take(classes_)),
        odds_(scratch.take(classes_)) {
    hn::StoreU(find_shifts(load(&tile.novelty[t])), Ints{}, &tile.more_novel[t]);
    Range fit = Range::empty();
    for (std::size_t c = 0; c < classes_; ++c) fit.include(f_[c]);
    fit_range_ = fit.high - fit.low;
  }

  template <class Visit>
  HWY_INLINE void for_each(const Visit& visit) const {
    const float* slope_block = tables_.slope_blocks.data();
    for (std::size_t begin = 0; const std::size_t end : tables_.group_ends) {
      Vec range = fit_range_;
      for (std::size_t j = begin; j < end; ++j)
        range = hn::MulAdd(hn::Abs(u_[j]), all(tables_.rivals[j].residual_range), range);
      for (std::size_t i = begin; i < end; ++i, slope_block += end - begin) {
        visit(Pulled{i, begin, end, static_cast<std::size_t>(tables_.labels[i]), shifts_[i],
                     hn::Abs(shifts_[i]) * range, slope_block});
      }
      begin = end;
    }
  }

  /// Holds the row's log-odds against its label: before any boost and, if `boosted`, with one on
  /// any other class. By Hoeffding's lemma they pass their first-order value by at most
  /// ln 2 range^2 / 8. A boost adds at most twice its class's share of the shift.
  HWY_INLINE Band band(const Pulled& row, bool boosted) const {
    const RidgeTables::Rivals& rivals = tables_.rivals[row.index];
    const Vec mean =
        drifts_[row.index] - combine(row.slope_block, u_.from(row.begin), row.end - row.begin);
    const Vec curve = all(std::numbers::ln2_v<float> / 16) * row.range * row.range;
    const Vec boost = row.shift * all(boosted ? std::min(rivals.largest_share, 0.5F) : 0);
    const Vec centre = hn::MulAdd(row.shift, mean, all(rivals.log_total)) + (curve + boost);
    const Vec rounding = all(2e-4F + static_cast<float>(classes_) * 0x1p-21F);
    const Mask holds = hn::And(row.range + hn::Abs(row.shift) <= all(boosted ? 1 : 4),
                               hn::Abs(centre) < all(compared_range - 10));
    return {centre, hn::IfThenElse(holds, curve + hn::Abs(boost) + rounding,
                                   all(hwy::HighestValue<float>()))};
  }

  /// They last until the next call.
  HWY_INLINE RidgeRow odds(const Pulled& row) {
    // The last row's term is left for the loop that needs it, so that a group of one takes no pass
    // of its own.
    const std::size_t last = row.end - 1;
    const Column partial = last == row.begin ? f_ : fit_without(row.begin, last);
    const float* const e = tables_.residuals.row(last).data();
    const float* const unmoved = &tables_.left_out_odds(row.index, 0);
    const Vec shift = row.shift;
    const Vec shifted_u = shift * u_[last];
    const Vec own = hn::MulSub(shift, partial[row.label], shifted_u * all(e[row.label]));
    const auto total_of = [&, odds = odds_, classes = classes_](const auto& moved) HWY_ATTR {
      Vec total = all(0);
      for (std::size_t c = 0; c < classes; ++c) {
        const Vec bits = hn::MulAdd(shifted_u, all(e[c]), hn::NegMulAdd(shift, partial[c], own));
        const Vec value = moved(all(unmoved[c]), bits);
        odds.set(c, value);
        total += value;
      }
      return total;
    };
    // Most moves are under half a bit, where the two forms agree to the last digit.
    const Vec total =
        hn::AllTrue(Floats{}, row.range < all(0.49F))
            ? total_of([](Vec odds, Vec bits) HWY_ATTR { return odds * exp2_near_zero(bits); })
            : total_of([](Vec odds, Vec bits) HWY_ATTR {
                return hn::Min(odds * exp2(bits), all(std::exp2(exp2_range + 1)));
              });
    return {row.label, odds_, total, exp2(shift)};
  }

 private:
  /// Gives the number of rows that are as novel as each image.
  HWY_INLINE IntVec find_shifts(Vec q) const {
    // Equal variances, as of duplicated rows, must tie in spite of rounding.
    const Vec least_novel = q * all(1 - 1e-4F);
    IntVec more_novel = hn::Zero(Ints{});
    const auto finish = [&](std::size_t i, Vec h, Vec variance, float own) HWY_ATTR {
      const Vec pull = h / variance;
      more_novel =
          add_where(hn::NegMulAdd(h, pull, all(own)) >= least_novel, more_novel, all_ints(1));
      shifts_.set(i, pull * all(ridge::gain_in_bits));
    };
    const float* block = tables_.blocks.data();
    for (std::size_t begin = 0; const std::size_t end : tables_.group_ends) {
      // The images' variance, given only the rows outside this group.
      const std::size_t size = end - begin;
      Vec variance = q;
      for (std::size_t r = 0; r < size; ++r) {
        shifts_.set(begin + r, combine(block + r * size, u_.from(begin), size));
        variance = hn::MulAdd(u_[begin + r], shifts_[begin + r], variance);
      }
      for (std::size_t r = 0; r < size; ++r)
        finish(begin + r, shifts_[begin + r], variance, block[r * size + r]);
      block += size * size;
      begin = end;
    }
    return more_novel;
  }

  /// The images' fit, less the terms of these rows.
  HWY_INLINE Column fit_without(std::size_t begin, std::size_t end) {
    if (std::exchange(partials_end_, end) == end) return partials_;
    for (std::size_t j = begin; j < end; ++j) {
      const float* const e = tables_.residuals.row(j).data();
      const Column before = j == begin ? f_ : partials_;
      for (std::size_t c = 0; c < classes_; ++c)
        partials_.set(c, hn::NegMulAdd(u_[j], all(e[c]), before[c]));
    }
    return partials_;
  }

  Vec fit_range_;
  const RidgeTables& tables_;
  std::size_t classes_;
  Column u_;
  Column f_;
  Column drifts_;
  Column shifts_;
  Column partials_;
  Column odds_;
  std::size_t partials_end_ = 0;
};

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
