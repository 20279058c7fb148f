// What `ridge` makes of the images without one group of the support.
#if defined(COVERSET_KERNELS_RIDGE_GROUPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_RIDGE_GROUPS_INL_H
#undef COVERSET_KERNELS_RIDGE_GROUPS_INL_H
#else
#define COVERSET_KERNELS_RIDGE_GROUPS_INL_H
#endif

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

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

/// The images' variance, given only the rows outside a group whose B is `inverse`. Fills h = B u.
HWY_INLINE Vec variance_without_group(const float* inverse, std::size_t size, Column u, Vec q,
                                      Column h) {
  for (std::size_t r = 0; r < size; ++r) {
    h.set(r, combine(inverse + r * size, u, size));
    q = hn::MulAdd(u[r], h[r], q);
  }
  return q;
}

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
