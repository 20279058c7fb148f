#include "kernels/weighed.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/weighed.cpp"
#include <hwy/foreach_target.h>

#include "kernels/ridge_groups-inl.h"
#include "kernels/scores-inl.h"
#include "kernels/shares-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

std::vector<float> shares_of_rows(const WeighedRows& rows) {
  const std::size_t entries = rows.gaps.cols();
  const std::size_t spare_columns = Shares::spare_columns(rows.blocks, rows.classes);
  Chunk space(0, 0, 0);
  Scratch scratch(space, Shares::columns(rows.blocks) + spare_columns + entries);
  const Shares shares(rows.blocks, scratch.take(Shares::columns(rows.blocks)));
  const Column spare = scratch.take(spare_columns);
  Gaps gaps{scratch.take(entries), rows.classes, padded_blocks(rows.blocks), 0};
  shares.start();
  for (int step = 0; step < newton_steps; ++step) {
    for (std::size_t i = 0; i < rows.labels.size(); ++i) {
      for (std::size_t k = 0; k < entries; ++k) gaps.values.set(k, all(rows.gaps(i, k)));
      gaps.label = static_cast<std::size_t>(rows.labels[i]);
      shares.add(gaps, spare);
    }
    shares.step();
  }
  std::vector<float> result(rows.blocks);
  for (std::size_t b = 0; b < rows.blocks; ++b) result[b] = hn::GetLane(shares[b]);
  return result;
}

/// Each block's left-out logits for the support's rows, once the images of one vector have joined
/// the fit. The last row that was loaded is in `gaps`.
class JoinedRows {
 public:
  static std::size_t columns(const WeighedRows& rows) {
    const std::size_t stride = padded_blocks(rows.blocks);
    return rows.labels.size() * (2 * stride + 1) + 4 * rows.gaps.cols() + stride;
  }

  HWY_INLINE JoinedRows(const WeighedRows& rows, std::span<Chunk> blocks, std::size_t t,
                        Scratch& scratch)
      : gaps{scratch.take(rows.gaps.cols()), rows.classes, padded_blocks(rows.blocks), 0},
        rows_(rows),
        stride_(gaps.stride),
        u_(scratch.take(rows.labels.size() * stride_)),
        shifts_(scratch.take(rows.labels.size() * stride_)),
        logits_(scratch.take(rows.gaps.cols())),
        f_(scratch.take(rows.gaps.cols())),
        without_group_(scratch.take(rows.gaps.cols())),
        unboosted_(scratch.take(stride_)) {
    const Column h = scratch.take(rows.labels.size());
    for (std::size_t b = 0; b < stride_; ++b) b < blocks.size() ? take(blocks[b], b, t, h) : pad(b);
  }

  /// Before any row of that group is loaded.
  HWY_INLINE void enter_group(std::size_t begin, std::size_t end) const {
    for (std::size_t j = begin; j < end; ++j) {
      const Column from = j == begin ? f_ : without_group_;
      const float* const e = rows_.residuals.row(j).data();
      for_each_entry(u_.from(j * stride_), [&](std::size_t k, std::size_t, Vec u) HWY_ATTR {
        without_group_.set(k, hn::NegMulAdd(u, all(e[k]), from[k]));
      });
    }
  }

  /// As if the images had no label.
  HWY_INLINE void load_row(std::size_t i) {
    gaps.label = static_cast<std::size_t>(rows_.labels[i]);
    shift_ = shifts_.from(i * stride_);
    const float* const unmoved = rows_.gaps.row(i).data();
    const Column own = without_group_.from(gaps.label * stride_);
    for_each_entry(shift_, [&](std::size_t k, std::size_t b, Vec shift) HWY_ATTR {
      gaps.values.set(k, hn::MulAdd(shift, own[b] - without_group_[k], all(unmoved[k])));
    });
  }

  /// Calls `visit` while the images have that label. The row's own label must come last.
  template <class Visit>
  HWY_INLINE void with_candidate(std::size_t y, const Visit& visit) const {
    if (y == gaps.label) {
      for_each_entry(shift_, [&](std::size_t k, std::size_t, Vec shift)
                                 HWY_ATTR { gaps.values.set(k, gaps.values[k] - shift); });
      return visit();
    }
    const Column moved = gaps.of(y);
    for (std::size_t b = 0; b < stride_; ++b) {
      unboosted_.set(b, moved[b]);
      moved.set(b, moved[b] + shift_[b]);
    }
    visit();
    for (std::size_t b = 0; b < stride_; ++b) moved.set(b, unboosted_[b]);
  }

  /// The images themselves, with that label.
  HWY_INLINE void load_images(std::size_t y) {
    gaps.label = y;
    for_each_entry(logits_.from(y * stride_), [&](std::size_t k, std::size_t, Vec own) HWY_ATTR {
      gaps.values.set(k, logits_[k] - own);
    });
  }

  /// What the images' label adds to its own class's gaps.
  HWY_INLINE Column shift() const { return shift_; }

  Gaps gaps;

 private:
  /// Calls visit(entry, block, that block's value) for each class and block.
  template <class Visit>
  HWY_INLINE void for_each_entry(Column by_block, const Visit& visit) const {
    const std::size_t stride = stride_;
    const std::size_t end = rows_.gaps.cols();
    for (std::size_t b = 0; b < stride; ++b) {
      const Vec value = by_block[b];
      for (std::size_t k = b; k < end; k += stride) visit(k, b, value);
    }
  }

  HWY_INLINE void take(Chunk& block, std::size_t b, std::size_t t, Column h) const {
    const Column u = column_of(block.solved, t);
    for (std::size_t c = 0; c < rows_.classes; ++c) {
      logits_.set(c * stride_ + b, column_of(block.logits, t)[c]);
      f_.set(c * stride_ + b, u[rows_.labels.size() + c]);
    }
    const float* inverse = rows_.group_inverses[b].data();
    for (std::size_t begin = 0; const std::size_t end : rows_.group_ends) {
      const std::size_t size = end - begin;
      const Vec scale =
          all(ridge::gain_in_bits) /
          variance_without_group(inverse, size, u.from(begin), load(&block.novelty[t]), h);
      for (std::size_t r = 0; r < size; ++r) {
        u_.set((begin + r) * stride_ + b, u[begin + r]);
        shifts_.set((begin + r) * stride_ + b, h[r] * scale);
      }
      inverse += size * size;
      begin = end;
    }
  }

  HWY_INLINE void pad(std::size_t b) const {
    for (std::size_t c = 0; c < rows_.classes; ++c) {
      for (const Column column : {logits_, f_}) column.set(c * stride_ + b, all(0));
    }
    for (std::size_t i = 0; i < rows_.labels.size(); ++i) {
      for (const Column column : {u_, shifts_}) column.set(i * stride_ + b, all(0));
    }
  }

  const WeighedRows& rows_;
  std::size_t stride_;
  Column u_;
  Column shifts_;  // gain x pull, in bits.
  Column logits_;
  Column f_;
  Column without_group_;  // f, from the fit without the group.
  Column unboosted_;
  Column shift_ = {};  // Of the row that is loaded.
};

/// Each candidate's Shares.
struct CandidateShares {
  std::size_t blocks;
  std::span<const std::int32_t> labels;
  Column states;

  HWY_INLINE Shares operator[](std::size_t k) const {
    return {blocks, states.from(k * Shares::columns(blocks))};
  }
  HWY_INLINE std::size_t label(std::size_t k) const { return static_cast<std::size_t>(labels[k]); }
};

/// Adds the row that is loaded to every candidate's loss. While they all have the first shares,
/// they differ only in their own class, and `unmoved` is room for what they have in common.
HWY_INLINE void add_row(const JoinedRows& joined, CandidateShares candidates, const Shares* unmoved,
                        Column spare) {
  const Gaps& row = joined.gaps;
  Vec total = all(0);
  if (unmoved) {
    unmoved->start();
    total = unmoved->add(row, spare);
  }
  const std::size_t count = candidates.labels.size();
  const auto own = static_cast<std::size_t>(
      std::ranges::find(candidates.labels, static_cast<std::int32_t>(row.label)) -
      candidates.labels.begin());
  for (std::size_t turn = 0, k = own; turn < count; ++turn) {
    k = k + 1 < count ? k + 1 : 0;
    const std::size_t y = candidates.label(k);
    if (unmoved && k != own) {
      candidates[k].add_moved(row, y, joined.shift(), *unmoved, total, spare);
    } else {
      joined.with_candidate(y, [&]() HWY_ATTR { candidates[k].add(row, spare); });
    }
  }
}

/// A row's gaps serve every candidate, so the loop over candidates is the inner one.
HWY_NOINLINE void fit_shares(const WeighedRows& rows, JoinedRows joined, CandidateShares candidates,
                             Scratch scratch) {
  const Shares unmoved(rows.blocks, scratch.take(Shares::columns(rows.blocks)));
  const Column spare = scratch.take(Shares::spare_columns(rows.blocks, rows.classes));
  const std::size_t count = candidates.labels.size();
  for (std::size_t k = 0; k < count; ++k) candidates[k].start();
  for (int step = 0; step < newton_steps; ++step) {
    for (std::size_t i = 0; const std::size_t end : rows.group_ends) {
      for (joined.enter_group(i, end); i < end; ++i) {
        joined.load_row(i);
        add_row(joined, candidates, step == 0 && count > 3 ? &unmoved : nullptr, spare);
      }
    }
    for (std::size_t k = 0; k < count; ++k) {
      joined.load_images(candidates.label(k));
      candidates[k].add(joined.gaps, spare);
      candidates[k].step();
    }
  }
}

/// A row whose odds are those under the candidate already.
struct MovedRow {
  std::size_t label;
  Column moved;
  Vec total;
  Vec boost;

  HWY_INLINE Vec odds(std::size_t c) const { return moved[c]; }
  HWY_INLINE Vec moved_odds(std::size_t c) const { return moved[c]; }
  HWY_INLINE Vec own_odds(std::size_t c) const { return moved[c]; }
};

/// No score's kernel takes more.
constexpr std::size_t score_columns = ApsByOdds::columns;

template <class Score>
HWY_NOINLINE void rank_candidate(const WeighedRows& rows, JoinedRows joined, const Shares& shares,
                                 std::size_t y, const Sweep& sweep, Chunk& chunk, std::size_t t,
                                 Scratch scratch, Counts counts) {
  static_assert(Score::columns <= score_columns);
  const Column logits = scratch.take(rows.classes);
  const Column odds = scratch.take(rows.classes);
  joined.load_images(y);
  for (std::size_t c = 0; c < rows.classes; ++c) {
    Vec sum = all(0);
    for (std::size_t b = 0; b < rows.blocks; ++b)
      sum = hn::MulAdd(shares[b], joined.gaps.of(c)[b], sum);
    logits.set(c, sum);
  }
  const Score score({rows.classes, logits, logits, load(&chunk.draws[t])}, sweep, scratch, counts);
  for (std::size_t place = 0; place < rows.swept.size(); ++place) {
    const std::size_t i = rows.swept[place];
    const auto label = static_cast<std::size_t>(rows.labels[i]);
    if (sweep.weights[place] == 0 || (label != y && !sweep.all_candidates)) continue;
    joined.enter_group(i, i + 1);
    joined.load_row(i);
    joined.with_candidate(y, [&]() HWY_ATTR {
      const MovedRow row{label, odds, shares.odds_of(joined.gaps, odds), all(1)};
      const IntVec weight = weight_of(sweep, place, chunk, t);
      if (label == y) return score.count_own(row, sweep.slot(place, y), weight, sweep.draws[place]);
      score.count_others(row, weight, sweep.draws[place]);
    });
  }
}

void sweep_weighed(const WeighedRows& rows, std::span<Chunk> blocks, const Sweep& sweep,
                   Chunk& chunk, Panels<std::int32_t>& counts) {
  const std::size_t states = sweep.candidates.size() * Shares::columns(rows.blocks);
  const std::size_t spare =
      Shares::columns(rows.blocks) + Shares::spare_columns(rows.blocks, rows.classes);
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    Scratch scratch(
        chunk, JoinedRows::columns(rows) + states + spare + (2 + score_columns) * rows.classes);
    const JoinedRows joined(rows, blocks, t, scratch);
    const CandidateShares candidates{rows.blocks, sweep.candidates, scratch.take(states)};
    fit_shares(rows, joined, candidates, scratch);
    for (std::size_t k = 0; k < sweep.candidates.size(); ++k) {
      // A score's kernel counts a row for every label, and only this one's fit is at hand.
      Panels<std::int32_t>& into = sweep.all_candidates ? chunk.spare_counts : counts;
      const std::size_t y = candidates.label(k);
      if (sweep.all_candidates) std::copy_n(&counts(y, t), lanes, &into(y, t));
      with_any_score(sweep.family, [&]<class Score>(std::type_identity<Score>) HWY_ATTR {
        rank_candidate<Score>(rows, joined, candidates[k], y, sweep, chunk, t, scratch,
                              {&into(0, t)});
      });
      if (sweep.all_candidates) std::copy_n(&into(y, t), lanes, &counts(y, t));
    }
  }
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(shares_of_rows);
HWY_EXPORT(sweep_weighed);

std::vector<float> support_shares(const WeighedRows& rows) {
  return HWY_DYNAMIC_DISPATCH(shares_of_rows)(rows);
}

void weighed_sweep(const WeighedRows& rows, std::span<Chunk> blocks, const Sweep& sweep,
                   Chunk& chunk, Panels<std::int32_t>& counts) {
  if (sweep.all_candidates) chunk.spare_counts.clear(chunk.size);
  HWY_DYNAMIC_DISPATCH(sweep_weighed)(rows, blocks, sweep, chunk, counts);
}

}  // namespace coverset::kernels
#endif
