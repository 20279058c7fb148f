#include "kernels/ss_text.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ss_text.cpp"
#include <hwy/foreach_target.h>

#include "kernels/fixed_logits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

void cosine_logits(const SsTextTables& tables, Tile& tile) {
  for (std::size_t t = tile.begin; t < tile.end; t += lanes) {
    const Column dots = column_of(tile.products, t).from(tables.support.labels.size());
    for (std::size_t c = 0; c < tables.lengths.size(); ++c) {
      const Vec logit = dots[c] * all(tables.scale / tables.lengths[c]);
      store(logit, &tile.logits(c, t));
      store(logit, &tile.probabilities(c, t));
    }
  }
}

HWY_INLINE Vec over_length(float scale, Vec squared) {
  return all(scale) / hn::Sqrt(hn::Max(squared, all(1e-24F)));
}

/// Candidate y makes row i's logit y into s (v_i.w_y + g v_i.x) / |w_y + g x|.
struct CosineMoves {
  static constexpr std::size_t columns = 2;

  HWY_INLINE CosineMoves(const SsTextTables& of, Tile& tile, std::size_t t, Scratch& scratch)
      : tables(of),
        cosines(column_of(tile.products, t)),
        scales(scratch.take(of.lengths.size())),
        moved(scratch.take(of.lengths.size())) {
    const std::size_t rows = tables.support.labels.size();
    const float g = tables.visual_weight;
    const Column dots = cosines.from(rows);
    for (std::size_t y = 0; y < tables.lengths.size(); ++y) {
      const Vec apart = all(tables.lengths[y] * tables.lengths[y] + g * g);
      const Vec squared =
          mend_cancelled(hn::MulAdd(all(2 * g), dots[y], apart), apart, [&](std::size_t lane) {
            return squared_distance(tables.vectors.row(rows + y), tile.unit.row(t + lane), -g);
          });
      scales.set(y, over_length(tables.scale, squared));
      moved.set(y, (dots[y] + all(g)) * scales[y]);
    }
  }

  struct Row {
    const float* dots;
    Column scales;
    Vec own;
    Vec added;  // g v_i.x

    HWY_INLINE Vec logit(std::size_t c) const {
      return hn::MulSub(added + all(dots[c]), scales[c], own);
    }
  };

  HWY_INLINE Row row(std::size_t i) const {
    return {&tables.dots(i, 0), scales, all(tables.support.own[i]),
            all(tables.visual_weight) * cosines[i]};
  }

  const SsTextTables& tables;
  Column cosines;
  Column scales;
  Column moved;
};

/// Candidate y also changes its class's text weight, so w_y becomes w_y + x + change_y t_y.
struct ClassWiseMoves {
  static constexpr std::size_t columns = 3;

  HWY_INLINE ClassWiseMoves(const SsTextTables& of, Tile& tile, std::size_t t, Scratch& scratch)
      : tables(of),
        cosines(column_of(tile.products, t)),
        changes(scratch.take(of.lengths.size())),
        scales(scratch.take(of.lengths.size())),
        moved(scratch.take(of.lengths.size())) {
    const std::size_t classes = tables.lengths.size();
    const Column dots = cosines.from(tables.support.labels.size());
    const Column text_dots = dots.from(classes);
    for (std::size_t y = 0; y < classes; ++y) {
      changes.set(y, text_dots[y] * all(tables.scale / tables.by_class[y].text_length));
    }
    softmax_of(changes, classes, changes);
    for (std::size_t y = 0; y < classes; ++y) {
      const ClassWeight& one = tables.by_class[y];
      const Vec change = (changes[y] + all(one.mass)) / all(one.rows + 1) - all(one.weight);
      const Vec cross = all(2) * (text_dots[y] + all(one.text_dot));
      const Vec squared = all(tables.lengths[y] * tables.lengths[y] + 1) + all(2) * dots[y] +
                          change * (cross + change * all(one.text_length * one.text_length));
      changes.set(y, change);
      scales.set(y, over_length(tables.scale, squared));
      moved.set(y, hn::MulAdd(change, text_dots[y], dots[y] + all(1)) * scales[y]);
    }
  }

  struct Row {
    const float* dots;
    const float* text_dots;
    Column changes;
    Column scales;
    Vec own;
    Vec cosine;

    HWY_INLINE Vec logit(std::size_t c) const {
      const Vec dot = hn::MulAdd(changes[c], all(text_dots[c]), cosine + all(dots[c]));
      return hn::MulSub(dot, scales[c], own);
    }
  };

  HWY_INLINE Row row(std::size_t i) const {
    return {
        &tables.dots(i, 0), &tables.text_dots(i, 0), changes, scales, all(tables.support.own[i]),
        cosines[i]};
  }

  const SsTextTables& tables;
  Column cosines;
  Column changes;
  Column scales;
  Column moved;
};

void sweep_ss_text(const SsTextTables& tables, const Sweep& sweep, Tile& tile,
                   Matrix<std::int32_t>& counts) {
  if (tables.by_class.empty()) {
    sweep_fixed<CosineMoves>(tables, sweep, tile, counts);
  } else {
    sweep_fixed<ClassWiseMoves>(tables, sweep, tile, counts);
  }
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(cosine_logits);
HWY_EXPORT(sweep_ss_text);

void ss_text_logits(const SsTextTables& tables, Tile& tile) {
  HWY_DYNAMIC_DISPATCH(cosine_logits)(tables, tile);
}

void ss_text_sweep(const SsTextTables& tables, const Sweep& sweep, Tile& tile,
                   Matrix<std::int32_t>& counts) {
  HWY_DYNAMIC_DISPATCH(sweep_ss_text)(tables, sweep, tile, counts);
}

}  // namespace coverset::kernels
#endif
