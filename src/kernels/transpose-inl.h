// Between a row for each image and a lane for each image.
#if defined(COVERSET_KERNELS_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef COVERSET_KERNELS_TRANSPOSE_INL_H
#undef COVERSET_KERNELS_TRANSPOSE_INL_H
#else
#define COVERSET_KERNELS_TRANSPOSE_INL_H
#endif

#include <bit>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {

using Square = std::array<Vec, lanes>;

/// Each round moves the even lanes to the first half of the vectors, and the odd to the second.
HWY_INLINE void transpose([[maybe_unused]] Square& square) {
#if HWY_TARGET != HWY_SCALAR
  HWY_UNROLL(4)
  for (int round = 0; round < std::countr_zero(lanes); ++round) {
    const Square before = square;
    HWY_UNROLL(8)
    for (std::size_t v = 0; v < lanes / 2; ++v) {
      square[v] = hn::ConcatEven(Floats{}, before[2 * v + 1], before[2 * v]);
      square[v + lanes / 2] = hn::ConcatOdd(Floats{}, before[2 * v + 1], before[2 * v]);
    }
  }
#endif
}

/// Calls visit(k, vector) for each k < length, where the vector's lanes are the rows' entries k.
template <class Visit>
HWY_INLINE void across_rows(const std::array<const float*, lanes>& rows, std::size_t length,
                            const Visit& visit) {
  Square square;
  std::size_t k = 0;
  for (; k + lanes <= length; k += lanes) {
    HWY_UNROLL(16)
    for (std::size_t v = 0; v < lanes; ++v) square[v] = load(rows[v] + k);
    transpose(square);
    HWY_UNROLL(16)
    for (std::size_t v = 0; v < lanes; ++v) visit(k + v, square[v]);
  }
  for (std::array<float, lanes> entries; k < length; ++k) {
    for (std::size_t v = 0; v < lanes; ++v) entries[v] = rows[v][k];
    visit(k, load(entries.data()));
  }
}

}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
