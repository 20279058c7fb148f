// Newton's method for the blocks' shares. Each lane fits its own.
#if defined(COVERSET_KERNELS_SHARES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_SHARES_INL_H
#undef COVERSET_KERNELS_SHARES_INL_H
#else
#define COVERSET_KERNELS_SHARES_INL_H
#endif

#include "kernels/lanes-inl.h"
#include "kernels/ridge.h"
#include "kernels/weighed.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

/// A fixed number of steps from a fixed start treats all rows alike, converged or not.
constexpr int newton_steps = 2;

/// One labelled row: each block's logit of each class, less its label's. See WeighedRows::gaps.
struct Gaps {
  Column values;
  std::size_t classes;
  std::size_t stride;
  std::size_t label;

  HWY_INLINE Column of(std::size_t c) const { return values.from(c * stride); }
};

class Shares {
 public:
  static std::size_t columns(std::size_t blocks) {
    return padded_blocks(blocks) * (padded_blocks(blocks) + 2);
  }
  /// Of the workspace that `add` takes.
  static std::size_t spare_columns(std::size_t blocks, std::size_t classes) {
    return 3 * padded_blocks(blocks) + classes;
  }

  /// It only refers to its state.
  HWY_INLINE Shares(std::size_t blocks, Column state)
      : blocks_(blocks),
        stride_(padded_blocks(blocks)),
        shares_(state),
        gradient_(state.from(stride_)),
        hessian_(state.from(2 * stride_)) {}

  HWY_INLINE Vec operator[](std::size_t block) const { return shares_[block]; }

  HWY_INLINE void start() const {
    for (std::size_t b = 0; b < stride_; ++b) shares_.set(b, equal_share());
    clear_sums();
  }

  /// Each class's odds against the row's label, whose own are 0. Gives their total.
  HWY_INLINE Vec odds_of(const Gaps& row, Column odds) const {
    Vec total = all(0);
    for (std::size_t first = 0; first < stride_; first += tile) {
      const Tile shares = tile_of(shares_.from(first));
      for (std::size_t c = 0; c < row.classes; ++c) {
        if (c == row.label) continue;
        const Column gaps = row.of(c).from(first);
        Vec sum = first == 0 ? all(0) : odds[c];
        HWY_UNROLL(5)
        for (std::size_t b = 0; b < tile; ++b) sum = hn::MulAdd(shares[b], gaps[b], sum);
        if (first + tile == stride_) total += sum = exp2(sum);
        odds.set(c, sum);
      }
    }
    odds.set(row.label, all(0));
    return total;
  }

  /// Adds the row's cross-entropy to the loss. Leaves its odds at the start of `spare`, and gives
  /// their total with the label's own.
  HWY_INLINE Vec add(const Gaps& row, Column spare) const {
    const Column odds = spare;
    const Column means = spare.from(row.classes);
    const Vec total = all(1) + odds_of(row, odds);
    const Vec scale = all(1) / total;
    for (std::size_t first = 0; first < stride_; first += tile) {
      add_tile<true>(row, odds, scale, first, first, means);
      for (std::size_t other = 0; other < first; other += tile)
        add_tile<false>(row, odds, scale, first, other, means);
    }
    return total;
  }

  /// Before the first step: adds the row with `shift` added to class c's gaps. `unmoved` must hold
  /// that row alone, from a call of `add` that gave `total` and left `spare`. The class leaves the
  /// row's mean and covariance and joins them again, which takes no loop over the classes.
  HWY_INLINE void add_moved(const Gaps& row, std::size_t c, Column shift, const Shares& unmoved,
                            Vec total, Column spare) const {
    const Column before = spare.from(row.classes);
    const Column after = before.from(stride_);
    const Column drift = after.from(stride_);
    Vec bits = all(0);
    for (std::size_t b = 0; b < blocks_; ++b) bits += row.of(c)[b] + shift[b];
    const Vec odds = exp2(bits * equal_share());
    const Vec scale = all(1) / (total - spare[c] + odds);
    const Vec rescaled = total * scale;
    const Vec left = spare[c] * scale;
    const Vec joined = odds * scale;
    for (std::size_t b = 0; b < blocks_; ++b) {
      const Vec was = row.of(c)[b] - unmoved.gradient_[b];
      const Vec is = was + shift[b];
      const Vec leaving = left * was;
      const Vec joining = joined * is;
      const Vec moved = joining - leaving;
      before.set(b, was);
      after.set(b, is);
      drift.set(b, moved);
      gradient_.set(b, gradient_[b] + (unmoved.gradient_[b] + moved));
      for (std::size_t j = 0; j <= b; ++j) {
        Vec change = hn::MulSub(joining, after[j], leaving * before[j]);
        change = hn::MulAdd(rescaled, unmoved.entries(b)[j], change);
        entries(b).set(j, entries(b)[j] + hn::NegMulAdd(moved, drift[j], change));
      }
    }
  }

  /// Moves to the least of the loss's quadratic form, by L D L', and clears the sums.
  HWY_NOINLINE void step() const {
    // The sums are of logits in bits, and the penalty is on w, so this has both factors.
    constexpr float penalty = ridge::gain_in_bits * ridge::gain_in_bits;
    for (std::size_t b = 0; b < blocks_; ++b) {
      gradient_.set(b, hn::MulAdd(shares_[b] - equal_share(), all(penalty),
                                  gradient_[b] * all(bits_per_nat)));
    }
    for (std::size_t k = 0; k < blocks_; ++k) {
      const Vec pivot = hn::Max(entries(k)[k], all(0)) + all(penalty);
      for (std::size_t b = blocks_; --b > k;) {
        const Vec factor = entries(b)[k] / pivot;
        for (std::size_t j = k + 1; j <= b; ++j)
          entries(b).set(j, hn::NegMulAdd(factor, entries(j)[k], entries(b)[j]));
        gradient_.set(b, hn::NegMulAdd(factor, gradient_[k], gradient_[b]));
        entries(b).set(k, factor);
      }
      gradient_.set(k, gradient_[k] / pivot);
    }
    for (std::size_t k = blocks_; k-- > 0;) {
      for (std::size_t b = k + 1; b < blocks_; ++b)
        gradient_.set(k, hn::NegMulAdd(entries(b)[k], gradient_[b], gradient_[k]));
      shares_.set(k, shares_[k] - gradient_[k]);
    }
    clear_sums();
  }

 private:
  static constexpr std::size_t tile = blocks_at_once;
  using Tile = std::array<Vec, tile>;

  static HWY_INLINE Tile tile_of(Column values) {
    return {values[0], values[1], values[2], values[3], values[4]};
  }

  HWY_INLINE Vec equal_share() const { return all(1 / static_cast<float>(blocks_)); }
  HWY_INLINE Column entries(std::size_t block) const { return hessian_.from(block * stride_); }

  HWY_INLINE void clear_sums() const {
    for (std::size_t k = 0; k < stride_ * (stride_ + 1); ++k) gradient_.set(k, all(0));
  }

  /// The gaps' covariance under the row's probabilities, between the blocks from `first` on and
  /// those from `other` on. On the diagonal, also their means. Every loop over blocks is unrolled,
  /// which keeps the sums in registers.
  template <bool Diagonal>
  HWY_INLINE void add_tile(const Gaps& row, Column odds, Vec scale, std::size_t first,
                           std::size_t other, Column means) const {
    std::array<Vec, tile * tile> sums;
    HWY_UNROLL(25)
    for (Vec& sum : sums) sum = all(0);
    Tile mean =
        Diagonal ? Tile{all(0), all(0), all(0), all(0), all(0)} : tile_of(means.from(first));
    for (std::size_t c = 0; c < row.classes; ++c) {
      if (c == row.label) continue;
      const Vec probability = odds[c] * scale;
      const Tile gaps = tile_of(row.of(c).from(other));
      HWY_UNROLL(5)
      for (std::size_t b = 0; b < tile; ++b) {
        const Vec weighted = probability * (Diagonal ? gaps[b] : row.of(c)[first + b]);
        if (Diagonal) mean[b] += weighted;
        HWY_UNROLL(5)
        for (std::size_t j = 0; j < tile; ++j) {
          if (!Diagonal || j <= b)
            sums[b * tile + j] = hn::MulAdd(weighted, gaps[j], sums[b * tile + j]);
        }
      }
    }
    const Tile other_mean = Diagonal ? mean : tile_of(means.from(other));
    HWY_UNROLL(5)
    for (std::size_t b = 0; b < tile; ++b) {
      if (Diagonal) {
        means.set(first + b, mean[b]);
        gradient_.set(first + b, gradient_[first + b] + mean[b]);
      }
      const Column totals = entries(first + b).from(other);
      HWY_UNROLL(5)
      for (std::size_t j = 0; j < tile; ++j) {
        if (!Diagonal || j <= b)
          totals.set(j, totals[j] + hn::NegMulAdd(mean[b], other_mean[j], sums[b * tile + j]));
      }
    }
  }

  std::size_t blocks_;
  std::size_t stride_;
  Column shares_;
  Column gradient_;
  Column hessian_;  // Its lower triangle, without the penalty.
};

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
