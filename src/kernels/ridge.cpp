#include "kernels/ridge.h"

#include "kernels/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ridge.cpp"
#include <hwy/foreach_target.h>

#include "kernels/ridge_groups-inl.h"
#include "kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

constexpr auto lambda = static_cast<float>(ridge::lambda);
constexpr float gain = ridge::gain_in_bits;

// The kernel row itself is nearly constant, so A k would cancel in float32. Its difference from
// the nearest support row's is small, and that row's solution is known.
void differences(const RidgeTables& tables, Chunk& chunk) {
  const std::size_t rows = tables.rows();
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    const Column values = column_of(chunk.products, t);
    std::array<const float*, lanes> nearest;
    for (std::size_t v = 0; v < lanes; ++v) nearest[v] = &tables.distances(chunk.nearest[t + v], 0);
    across_rows(nearest, rows,
                [&](std::size_t i, Vec distance) HWY_ATTR { values.set(i, distance - values[i]); });
    for (std::size_t v = 0; v < lanes; ++v) values.at(chunk.nearest[t + v], v) -= lambda;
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

void logits(const RidgeTables& tables, Chunk& chunk) {
  const std::size_t rows = tables.rows();
  const std::size_t classes = tables.class_balance.size();
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    const Column k = column_of(chunk.products, t);
    const Column u = column_of(chunk.solved, t);
    Vec explained = all(0);
    for (std::size_t i = 0; i < rows; ++i) explained = hn::MulAdd(k[i], u[i], explained);
    store(explained, &chunk.novelty[t]);

    for (std::size_t image = t; image < t + lanes; ++image) {
      const auto j = static_cast<std::size_t>(chunk.nearest[image]);
      chunk.novelty[image] = std::max(-2 * chunk.products(j, image) - chunk.novelty[image], lambda);
      chunk.solved(j, image) += 1;
      for (std::size_t c = 0; c < classes; ++c)
        chunk.solved(rows + c, image) += tables.targets(j, c);
    }

    const Column f = u.from(rows);
    const Column scored = column_of(chunk.logits, t);
    const Column point = column_of(chunk.probabilities, t);
    add_text_prior(tables, k.from(rows), f, scored, point);
    for (std::size_t c = 0; c < classes; ++c) {
      point.set(c, hn::MulAdd(f[c], all(gain * tables.class_balance[c]), scored[c]));
      scored.set(c, hn::MulAdd(f[c], all(gain), scored[c]));
    }
  }
}

void familiarity(std::span<const RidgeTables> fits, std::span<Chunk> blocks, Chunk& chunk) {
  const std::size_t rows = fits[0].rows();
  Scratch scratch(chunk, 2 * rows);
  const Column h = scratch.take(rows);
  const Column earlier = scratch.take(rows);  // Each row's variances in the blocks so far.
  for (std::size_t t = 0; t < chunk.size; t += lanes) {
    // Equal variances, as of duplicated rows, must tie in spite of rounding.
    Vec least_novel = all(0);
    for (Chunk& block : blocks) least_novel += load(&block.novelty[t]) * all(1 - 1e-4F);
    IntVec more_novel = hn::Zero(Ints{});
    for (std::size_t b = 0; b < fits.size(); ++b) {
      const Column u = column_of(blocks[b].solved, t);
      const Vec q = load(&blocks[b].novelty[t]);
      const float* inverse = fits[b].group_inverses.data();
      for (std::size_t begin = 0;
           const std::size_t end : std::span(fits[b].group_ends).first(fits[b].ranked_groups)) {
        const std::size_t size = end - begin;
        const Vec variance = variance_without_group(inverse, size, u.from(begin), q, h);
        for (std::size_t r = 0; r < size; ++r) {
          const Vec alone = all(inverse[r * size + r]);
          const Vec own = b == 0 ? alone : alone + earlier[begin + r];
          if (b + 1 < fits.size()) {
            earlier.set(begin + r, own - h[r] * h[r] / variance);
          } else {
            const Mask as_novel = (own - least_novel) * variance >= h[r] * h[r];
            more_novel = add_where(as_novel, more_novel, all_ints(1));
          }
        }
        inverse += size * size;
        begin = end;
      }
    }
    hn::StoreU(more_novel, Ints{}, &chunk.more_novel[t]);
  }
}

void remove_rows(const RidgeRemoval& removal, Chunk& whole, Chunk& part) {
  const std::size_t dropped = removal.dropped.size();
  const std::size_t ranked = removal.ranked.size();
  for (std::size_t t = 0; t < whole.size; t += lanes) {
    const Column u = column_of(whole.solved, t);
    const Column gathered = column_of(part.unit, t);
    for (std::size_t j = 0; j < dropped; ++j) gathered.set(j, u[removal.dropped[j]]);
  }
  if (dropped > 0) multiply(removal.changes, part.unit, whole.size, part.products);
  for (std::size_t t = 0; t < whole.size; t += lanes) {
    const Column u = column_of(whole.solved, t);
    const Column f = u.from(whole.solved.rows() - whole.logits.rows());
    const Column changes = column_of(part.products, t);
    const auto change = [&](std::size_t j) HWY_ATTR { return dropped > 0 ? changes[j] : all(0); };
    const Column solved = column_of(part.solved, t);
    Vec regained = all(0);
    for (std::size_t j = 0; j < dropped; ++j)
      regained = hn::MulAdd(u[removal.dropped[j]], changes[j], regained);
    store(load(&whole.novelty[t]) + hn::Max(regained, all(0)), &part.novelty[t]);
    for (std::size_t r = 0; r < ranked; ++r)
      solved.set(r, u[removal.ranked[r]] - change(dropped + r));
    for (std::size_t k = 0; const std::size_t c : removal.classes) {
      const Vec lost = change(dropped + ranked + k);
      solved.set(ranked + k, f[c] - lost);
      column_of(part.logits, t)
          .set(k++, hn::NegMulAdd(all(gain), lost, column_of(whole.logits, t)[c]));
    }
  }
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(differences);
HWY_EXPORT(logits);
HWY_EXPORT(familiarity);
HWY_EXPORT(remove_rows);

void ridge_differences(const RidgeTables& tables, Chunk& chunk) {
  HWY_DYNAMIC_DISPATCH(differences)(tables, chunk);
}

void ridge_logits(const RidgeTables& tables, Chunk& chunk) {
  HWY_DYNAMIC_DISPATCH(logits)(tables, chunk);
}

void ridge_familiarity(std::span<const RidgeTables> fits, std::span<Chunk> blocks, Chunk& chunk) {
  HWY_DYNAMIC_DISPATCH(familiarity)(fits, blocks, chunk);
}

void ridge_remove(const RidgeRemoval& removal, Chunk& whole, Chunk& part) {
  part.size = whole.size;
  part.sources = whole.sources;
  part.draws = whole.draws;
  part.hopeless_counts = whole.hopeless_counts;
  HWY_DYNAMIC_DISPATCH(remove_rows)(removal, whole, part);
}

}  // namespace coverset::kernels
#endif
