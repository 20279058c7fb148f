#include "kernels/cholesky.h"

#include <cblas.h>
#include <lapacke.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "base/blas.h"
#include "base/checkpoint.h"
#include "base/fail.h"

namespace coverset::blas {
namespace {

constexpr blasint block = 384;
/// LAPACK's matrices are column by column, so its upper triangle is the lower one here.
constexpr char lower = 'U';

/// A square matrix. Blocks are named by their first row and column.
struct Blocks {
  explicit Blocks(Matrix<double>& matrix)
      : data(matrix.data()), n(static_cast<blasint>(matrix.rows())) {}

  double* at(blasint i, blasint j) const { return data + std::ptrdiff_t{i} * n + j; }
  blasint size(blasint i) const { return std::min(block, n - i); }

  template <class Work>
  void for_each(blasint first, blasint end, const Work& work) const {
    if (first >= end) return;
    const auto one = [&](blasint i) {
      checkpoint();
      work(i);
    };
    tbb::parallel_for(first, end, block, one, tbb::simple_partitioner());
  }

  /// With the triangle of the diagonal block k, on `rows` x `cols` entries at `to`.
  void divide(CBLAS_SIDE side, CBLAS_TRANSPOSE form, double factor, blasint k, blasint rows,
              blasint cols, double* to) const {
    cblas_dtrsm(CblasRowMajor, side, CblasLower, form, CblasNonUnit, rows, cols, factor, at(k, k),
                n, to, n);
  }

  double* data;
  blasint n;
  SingleThreaded single;
};

/// A = L L'.
void factorise(const Blocks& a) {
  for (blasint k = 0; k < a.n; k += block) {
    const blasint size = a.size(k);
    const blasint next = k + size;
    const blasint info = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, lower, size, a.at(k, k), a.n);
    if (info != 0)
      fail<Error>(
          "the ridge solver cannot be fitted, since its {0} x {0} matrix cannot be factorised. "
          "Check the features for extreme values",
          a.n);
    a.for_each(next, a.n, [&](blasint i) {
      a.divide(CblasRight, CblasTrans, 1, k, a.size(i), size, a.at(i, k));
    });
    a.for_each(next, a.n, [&](blasint i) {
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a.size(i), i + a.size(i) - next, size,
                  -1, a.at(i, k), a.n, a.at(next, k), a.n, 1, a.at(i, next), a.n);
    });
  }
}

/// L becomes M = inverse(L).
void invert_factor(const Blocks& a) {
  for (blasint k = 0; k < a.n; k += block) {
    const blasint size = a.size(k);
    a.for_each(k + size, a.n, [&](blasint i) {
      a.divide(CblasRight, CblasNoTrans, -1, k, a.size(i), size, a.at(i, k));
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, a.size(i), k, size, 1, a.at(i, k), a.n,
                  a.at(k, 0), a.n, 1, a.at(i, 0), a.n);
    });
    a.for_each(
        0, k, [&](blasint j) { a.divide(CblasLeft, CblasNoTrans, 1, k, size, block, a.at(k, j)); });
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, lower, 'N', size, a.at(k, k), a.n);
  }
}

/// M becomes M' M.
void square_factor(const Blocks& a) {
  for (blasint k = 0; k < a.n; k += block) {
    const blasint size = a.size(k);
    a.for_each(0, k, [&](blasint i) {
      cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, block, i + block, size, 1, a.at(k, i),
                  a.n, a.at(k, 0), a.n, 1, a.at(i, 0), a.n);
    });
    a.for_each(0, k, [&](blasint j) {
      cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, size, block, 1,
                  a.at(k, k), a.n, a.at(k, j), a.n);
    });
    LAPACKE_dlauum_work(LAPACK_COL_MAJOR, lower, size, a.at(k, k), a.n);
  }
}

}  // namespace

void invert(Matrix<double>& matrix) {
  const Blocks a(matrix);
  factorise(a);
  invert_factor(a);
  square_factor(a);
  a.for_each(0, a.n, [&](blasint first) {
    for (blasint j = 0; j < first + a.size(first); ++j) {
      for (blasint i = std::max(first, j + 1); i < first + a.size(first); ++i)
        *a.at(j, i) = *a.at(i, j);
    }
  });
}

void solve(Matrix<double> matrix, Matrix<double>& rows) {
  const Blocks a(matrix);
  factorise(a);
  for (const CBLAS_TRANSPOSE form : {CblasTrans, CblasNoTrans})
    a.divide(CblasRight, form, 1, 0, static_cast<blasint>(rows.rows()), a.n, rows.data());
}

void add_gram(MatrixView<double> rows, Matrix<double>& sum) {
  const Blocks a(sum);
  const auto depth = static_cast<blasint>(rows.cols);
  a.for_each(0, a.n, [&](blasint i) {
    a.for_each(0, i + 1, [&](blasint j) {
      cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, a.size(i), a.size(j), depth, 1,
                  rows.row(i).data(), depth, rows.row(j).data(), depth, 1, a.at(i, j), a.n);
    });
  });
}

}  // namespace coverset::blas
