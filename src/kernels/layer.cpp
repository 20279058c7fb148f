#include "kernels/layer.h"

#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/layer.cpp"
#include <hwy/foreach_target.h>

#include "kernels/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace coverset::kernels::HWY_NAMESPACE {
namespace {

/// As many sums as the registers can hold.
constexpr std::size_t a_rows = lanes == max_lanes ? 4 : 2;
constexpr std::size_t b_rows = 4;

/// A block that passes the last row repeats it.
HWY_INLINE void dot_block(MatrixView<float> a, MatrixView<float> b, std::size_t i, std::size_t j,
                          Matrix<float>& out) {
  const auto a_row = [&](std::size_t r) { return std::min(i + r, a.rows - 1); };
  const auto b_row = [&](std::size_t c) { return std::min(j + c, b.rows - 1); };
  // Every loop over these is unrolled, which keeps them in registers.
  std::array<Vec, a_rows * b_rows> sums;
  std::array<Vec, b_rows> right;
  HWY_UNROLL(16)
  for (Vec& sum : sums) sum = all(0);
  const auto add = [&](std::size_t k, std::size_t count) HWY_ATTR {
    HWY_UNROLL(4)
    for (std::size_t c = 0; c < b_rows; ++c) right[c] = load_first(&b.row(b_row(c))[k], count);
    HWY_UNROLL(4)
    for (std::size_t r = 0; r < a_rows; ++r) {
      const Vec left = load_first(&a.row(a_row(r))[k], count);
      HWY_UNROLL(4)
      for (std::size_t c = 0; c < b_rows; ++c)
        sums[r * b_rows + c] = hn::MulAdd(left, right[c], sums[r * b_rows + c]);
    }
  };
  std::size_t k = 0;
  for (; k + lanes <= a.cols; k += lanes) add(k, lanes);
  if (k < a.cols) add(k, a.cols - k);
  HWY_UNROLL(16)
  for (std::size_t s = 0; s < sums.size(); ++s)
    out(a_row(s / b_rows), b_row(s % b_rows)) = sum_of(sums[s]);
}

HWY_FLATTEN void dots(MatrixView<float> a, MatrixView<float> b, Matrix<float>& out) {
  for (std::size_t j = 0; j < b.rows; j += b_rows) {
    for (std::size_t i = 0; i < a.rows; i += a_rows) dot_block(a, b, i, j, out);
  }
}

struct Term {
  float weight;
  std::uint32_t row;
};

/// Adds to `Vectors` vectors of each of out's rows, from column `first`, at most `count` floats
/// each. So narrow a strip of b stays in the nearest cache.
template <std::size_t Vectors>
HWY_INLINE void add_strip(std::span<const Term> terms, std::span<const std::size_t> ends,
                          MatrixView<float> b, std::size_t first, std::size_t count,
                          Matrix<float>& out) {
  std::array<Vec, Vectors> sums;
  for (std::size_t r = 0, next = 0; r < ends.size(); ++r) {
    float* const to = &out(r, first);
    for (std::size_t v = 0; v < Vectors; ++v) sums[v] = load_first(to + v * lanes, count);
    for (; next < ends[r]; ++next) {
      const Vec weight = all(terms[next].weight);
      const float* const from = b.data + terms[next].row * b.cols + first;
      for (std::size_t v = 0; v < Vectors; ++v) {
        sums[v] = hn::MulAdd(weight, load_first(from + v * lanes, count), sums[v]);
      }
    }
    for (std::size_t v = 0; v < Vectors; ++v) store_first(sums[v], to + v * lanes, count);
  }
}

void add_sparse(float factor, MatrixView<float> a, MatrixView<float> b, Matrix<float>& out) {
  constexpr std::size_t wide = 8;
  std::vector<Term> terms(a.rows * a.cols);
  std::vector<std::size_t> ends(a.cols);
  for (std::size_t r = 0, used = 0; r < a.cols; ends[r++] = used) {
    for (std::uint32_t i = 0; i < a.rows; ++i) {
      // With no branch, which would be guessed wrong half of the time.
      terms[used] = {factor * a.row(i)[r], i};
      used += a.row(i)[r] != 0 ? 1 : 0;
    }
  }
  std::size_t first = 0;
  for (; first + wide * lanes <= b.cols; first += wide * lanes)
    add_strip<wide>(terms, ends, b, first, lanes, out);
  for (; first < b.cols; first += lanes) add_strip<1>(terms, ends, b, first, b.cols - first, out);
}

}  // namespace
}  // namespace coverset::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coverset::kernels {

HWY_EXPORT(dots);
HWY_EXPORT(add_sparse);

void row_dots(MatrixView<float> a, MatrixView<float> b, Matrix<float>& out) {
  HWY_DYNAMIC_DISPATCH(dots)(a, b, out);
}

void add_sparse_outer_products(float factor, MatrixView<float> a, MatrixView<float> b,
                               Matrix<float>& out) {
  HWY_DYNAMIC_DISPATCH(add_sparse)(factor, a, b, out);
}

}  // namespace coverset::kernels
#endif
