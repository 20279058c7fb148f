#include "kernels/ridge.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ridge.cpp"
#include <hwy/foreach_target.h>

#include "kernels/scores-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

constexpr auto lambda = static_cast<float>(ridge::lambda);
constexpr auto gain = static_cast<float>(ridge::gain) * bits_per_nat;
/// Equal variances, as of duplicated rows, must tie in spite of rounding.
constexpr float novelty_tolerance = 1e-4F;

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

// The kernel row itself is nearly constant, so A k would cancel in float32. Its difference from
// the nearest support row's is small, and that row's solution is known.
void differences(const RidgeTables& tables, Tile& tile) {
  const std::size_t rows = tables.labels.size();
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    const Column values = column_of(tile.products, t);
    const Vec image_norms = load(&tile.norms[t]);
    Vec least = all(hwy::HighestValue<float>());
    IntVec nearest = hn::Zero(Ints{});
    for (std::size_t i = 0; i < rows; ++i) {
      const Vec norms = image_norms + all(tables.norms[i]);
      const Vec squared =
          mend_cancelled(hn::NegMulAdd(all(2), values[i], norms), norms, [&](std::size_t lane) {
            return squared_distance(tables.vectors.row(i), tile.unit.row(t + lane));
          });
      nearest = hn::IfThenElse(hn::RebindMask(Ints{}, squared < least), all_ints(i), nearest);
      least = hn::Min(least, squared);
      values.set(i, hn::Sqrt(squared));
    }
    hn::StoreU(nearest, Ints{}, &tile.nearest[t]);

    const IntVec row_starts = nearest * all_ints(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      values.set(i, hn::GatherIndex(Floats{}, tables.distances.data() + i, row_starts) - values[i]);
    }
    for (std::size_t image = t; image < t + lanes; ++image) {
      tile.products(tile.nearest[image], image) -= lambda;
    }
  }
}

/// Adds m(x) to f, and leaves o(x) in `offsets`.
HWY_INLINE void add_text_prior(const RidgeTables& tables, Column cosines, Column f, Column offsets,
                               Column prior) {
  const std::size_t classes = tables.class_balance.size();
  if (tables.centre_cosines.empty()) {
    for (std::size_t c = 0; c < classes; ++c) offsets.set(c, all(0));
    return;
  }
  for (std::size_t c = 0; c < classes; ++c) {
    const Vec z = (cosines[c] + all(tables.centre_cosines[c])) * all(tables.scale);
    offsets.set(c, z * all(ridge::offset_weight));
    prior.set(c, z * all(ridge::prior_sharpness));
  }
  softmax_of(prior, classes, prior);
  for (std::size_t c = 0; c < classes; ++c) {
    f.set(c, hn::MulAdd(prior[c], all(ridge::prior_weight), f[c]));
  }
}

void logits(const RidgeTables& tables, Tile& tile) {
  const std::size_t rows = tables.labels.size();
  const std::size_t classes = tables.class_balance.size();
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    const Column k = column_of(tile.products, t);
    const Column u = column_of(tile.solved, t);
    Vec explained = all(0);
    for (std::size_t i = 0; i < rows; ++i) explained = hn::MulAdd(k[i], u[i], explained);
    store(explained, &tile.novelty[t]);

    for (std::size_t image = t; image < t + lanes; ++image) {
      const auto j = static_cast<std::size_t>(tile.nearest[image]);
      tile.novelty[image] = std::max(-2 * tile.products(j, image) - tile.novelty[image], lambda);
      tile.solved(j, image) += 1;
      for (std::size_t c = 0; c < classes; ++c)
        tile.solved(rows + c, image) += tables.targets(j, c);
    }

    const Column f = u.from(rows);
    const Column scored = column_of(tile.logits, t);
    const Column point = column_of(tile.probabilities, t);
    add_text_prior(tables, k.from(rows), f, scored, point);
    for (std::size_t c = 0; c < classes; ++c) {
      point.set(c, hn::MulAdd(f[c], all(gain * tables.class_balance[c]), scored[c]));
      scored.set(c, hn::MulAdd(f[c], all(gain), scored[c]));
    }
  }
}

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

template <class Score>
HWY_NOINLINE void sweep_with(const RidgeTables& tables, const Sweep& sweep, Tile& tile,
                             Matrix<std::int32_t>& counts) {
  const std::size_t classes = tables.class_balance.size();
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    Scratch scratch(tile, (2 + Score::columns) * classes + tables.largest_group);
    const Column h = scratch.take(tables.largest_group);
    const Column partials = scratch.take(classes);
    const Column odds = scratch.take(classes);
    const Column image_logits = column_of(tile.logits, t);
    const Score score({classes, image_logits, image_logits, load(&tile.draws[t])}, sweep, scratch,
                      {counts.data() + t});

    const Column u = column_of(tile.solved, t);
    const Column f = u.from(tables.labels.size());
    const Vec q = load(&tile.novelty[t]);
    IntVec more_novel = hn::Zero(Ints{});
    const float* block = tables.blocks.data();
    std::size_t begin = 0;
    for (const std::size_t end : tables.group_ends) {
      // The images' variance and fit, given only the rows outside this group. The last row's term
      // is left for the loop that needs it, so that a group of one takes no pass of its own.
      const std::size_t size = end - begin;
      Vec variance = q;
      for (std::size_t r = 0; r < size; ++r) {
        h.set(r, combine(block + r * size, u.from(begin), size));
        variance = hn::MulAdd(u[begin + r], h[r], variance);
      }
      Column partial = f;
      for (std::size_t j = begin; j + 1 < end; ++j) {
        const float* const e = tables.residuals.row(j).data();
        for (std::size_t c = 0; c < classes; ++c) {
          partials.set(c, hn::NegMulAdd(u[j], all(e[c]), partial[c]));
        }
        partial = partials;
      }
      const Vec last_u = u[end - 1];
      const float* const last_e = tables.residuals.row(end - 1).data();
      const auto outside = [&](std::size_t c) HWY_ATTR {
        return hn::NegMulAdd(last_u, all(last_e[c]), partial[c]);
      };

      for (std::size_t r = 0; r < size; ++r) {
        const std::size_t i = begin + r;
        const Vec pull = h[r] / variance;
        const Vec row_novelty = hn::NegMulAdd(h[r], pull, all(block[r * size + r]));
        more_novel =
            add_where(row_novelty >= q * all(1 - novelty_tolerance), more_novel, all_ints(1));

        const auto label = static_cast<std::size_t>(tables.labels[i]);
        const Vec shift = pull * all(gain);
        const float* const left_out = &tables.left_out(i, 0);
        const Vec own = hn::NegMulAdd(shift, outside(label), all(left_out[label]));
        Vec total = all(0);
        for (std::size_t c = 0; c < classes; ++c) {
          if (c == label) continue;
          const Vec value = exp2(hn::NegMulAdd(shift, outside(c), all(left_out[c]) - own));
          odds.set(c, value);
          total += value;
        }
        const RidgeRow row{label, odds, total, exp2(shift)};
        const IntVec weight = weight_of(sweep, i, tile, t);
        score.count_own(row, weight, sweep.draws[i]);
        if (sweep.all_candidates) score.count_others(row, weight, sweep.draws[i]);
      }
      block += size * size;
      begin = end;
    }
    hn::StoreU(more_novel, Ints{}, &tile.more_novel[t]);
  }
}

void sweep_ridge(const RidgeTables& tables, const Sweep& sweep, Tile& tile,
                 Matrix<std::int32_t>& counts) {
  with_score<LacByOdds>(sweep.family, [&]<class Score>(std::type_identity<Score>) HWY_ATTR {
    sweep_with<Score>(tables, sweep, tile, counts);
  });
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(differences);
HWY_EXPORT(logits);
HWY_EXPORT(sweep_ridge);

void ridge_differences(const RidgeTables& tables, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(differences)(tables, tile);
}

void ridge_logits(const RidgeTables& tables, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(logits)(tables, tile);
}

void ridge_sweep(const RidgeTables& tables, const Sweep& sweep, Tile& tile,
                 Matrix<std::int32_t>& counts) {
  HWY_DYNAMIC_DISPATCH(sweep_ridge)(tables, sweep, tile, counts);
}

}  // namespace coverset::kernels
#endif
