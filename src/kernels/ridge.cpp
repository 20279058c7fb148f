#include "kernels/ridge.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ridge.cpp"
#include <hwy/foreach_target.h>

#include "kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

constexpr auto lambda = static_cast<float>(ridge::lambda);
constexpr float gain = ridge::gain_in_bits;

// The kernel row itself is nearly constant, so A k would cancel in float32. Its difference from
// the nearest support row's is small, and that row's solution is known.
void differences(const RidgeTables& tables, Tile& tile) {
  const std::size_t rows = tables.labels.size();
  for (std::size_t t = 0; t < tile.size; t += lanes) {
    const Column values = column_of(tile.products, t);
    std::array<const float*, lanes> nearest;
    for (std::size_t v = 0; v < lanes; ++v) nearest[v] = &tables.distances(tile.nearest[t + v], 0);
    across_rows(nearest, rows,
                [&](std::size_t i, Vec distance) HWY_ATTR { values.set(i, distance - values[i]); });
    for (std::size_t v = 0; v < lanes; ++v) values.at(tile.nearest[t + v], v) -= lambda;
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
  for (std::size_t t = 0; t < tile.size; t += lanes) {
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

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(differences);
HWY_EXPORT(logits);

void ridge_differences(const RidgeTables& tables, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(differences)(tables, tile);
}

void ridge_logits(const RidgeTables& tables, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(logits)(tables, tile);
}

}  // namespace coverset::kernels
#endif
