// The BLAS's rounding can depend on a product's shape, so a tile is multiplied whole. That would
// make one image cost as much as 192. Most shapes round alike, though, and a trial shows which.
#include <algorithm>

#include "kernels/blas.h"
#include "kernels/tile.h"

namespace coverset::kernels {
namespace {

/// With the margins, still a whole number of the BLAS's blocks of 8 or 16 columns.
std::size_t narrow_places(const Tile& tile) { return max_lanes + tile.begin; }

Matrix<float> arbitrary(std::size_t rows, std::size_t cols) {
  Matrix<float> matrix(rows, cols);
  for (std::uint32_t state = 1; float& value : matrix.flat()) {
    state = state * 1'664'525 + 1'013'904'223;
    value = static_cast<float>(state) / 0x1p32F - 0.5F;
  }
  return matrix;
}

/// multiply(operand, places, out) fills that many columns of `out`.
template <class Multiply>
void multiply_tile(const Tile& tile, const Matrix<float>& operand, Matrix<float>& out,
                   std::optional<bool>& narrow_is_same, const Multiply& multiply) {
  const std::size_t narrow_end = narrow_places(tile) - tile.begin;
  if (tile.end <= narrow_end && !narrow_is_same) {
    const Matrix<float> trial = arbitrary(operand.rows(), operand.cols());
    Matrix<float> whole = out;
    multiply(trial, tile.unit.rows(), whole);
    multiply(trial, narrow_places(tile), out);
    narrow_is_same = true;
    for (std::size_t r = 0; r < out.rows(); ++r) {
      if (!std::equal(&out(r, tile.begin), &out(r, narrow_end), &whole(r, tile.begin)))
        narrow_is_same = false;
    }
  }
  const bool narrow = tile.end <= narrow_end && narrow_is_same == true;
  multiply(operand, narrow ? narrow_places(tile) : tile.unit.rows(), out);
}

}  // namespace

void multiply_units(MatrixView<float> vectors, Tile& tile) {
  multiply_tile(tile, tile.unit, tile.products, tile.narrow_is_same[0],
                [&](MatrixView<float> unit, std::size_t places, Matrix<float>& out) {
                  blas::multiply_transposed(vectors, unit.slice(0, places), out);
                });
}

void multiply_products(MatrixView<float> solver, Tile& tile) {
  multiply_tile(tile, tile.products, tile.solved, tile.narrow_is_same[1],
                [&](MatrixView<float> products, std::size_t places, Matrix<float>& out) {
                  blas::multiply(solver, products, places, out);
                });
}

}  // namespace coverset::kernels
