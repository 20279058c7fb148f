#include "kernels/blas.h"

#include <cblas.h>

#include <algorithm>
#include <mutex>

#include "data/fail.h"

// Fortran passes each string's length after the other arguments.
extern "C" {
void dpotrf_(const char* triangle, const blasint* n, double* a, const blasint* stride,
             blasint* info, std::size_t length);
void dpotri_(const char* triangle, const blasint* n, double* a, const blasint* stride,
             blasint* info, std::size_t length);
}

namespace coverset::blas {
namespace {

struct ThreadSetting {
  std::mutex mutex;
  int holders = 0;
  int original = 1;
} thread_setting;
/// Only a thread's outermost holder takes the lock, so a loop of small products can avoid it.
thread_local int own_holders = 0;

blasint dim(std::size_t size) { return static_cast<blasint>(size); }

void mirror_lower_triangle(Matrix<double>& matrix) {
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) matrix(j, i) = matrix(i, j);
  }
}

Matrix<double> general_product(MatrixView<double> a, MatrixView<double> b, CBLAS_TRANSPOSE b_form) {
  Matrix<double> out(a.rows, b_form == CblasTrans ? b.rows : b.cols);
  if (out.empty()) return out;
  const SingleThreaded single;
  cblas_dgemm(CblasRowMajor, CblasNoTrans, b_form, dim(a.rows), dim(out.cols()), dim(a.cols), 1,
              a.data, dim(a.cols), b.data, dim(b.cols), 0, out.data(), dim(out.cols()));
  return out;
}

}  // namespace

SingleThreaded::SingleThreaded() {
  if (own_holders++ > 0) return;
  const std::scoped_lock lock(thread_setting.mutex);
  if (thread_setting.holders++ > 0) return;
  thread_setting.original = openblas_get_num_threads();
  openblas_set_num_threads(1);
}

SingleThreaded::~SingleThreaded() {
  if (--own_holders > 0) return;
  const std::scoped_lock lock(thread_setting.mutex);
  if (--thread_setting.holders == 0) openblas_set_num_threads(thread_setting.original);
}

std::size_t margin() {
  static const std::size_t columns = [] {
    constexpr std::size_t size = 48;
    Matrix<float> different(size, size);
    Matrix<float> copies(size, size);
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t k = 0; k < size; ++k) {
        different(i, k) = 1 / static_cast<float>(1 + i + 3 * k);
        copies(i, k) = 1 / static_cast<float>(7 + k);
      }
    }
    Matrix<float> products(size, size);
    multiply_transposed(different, copies, products);
    for (std::size_t i = 0; i < size; ++i) {
      if (std::ranges::min(products.row(i)) != std::ranges::max(products.row(i)))
        return widest_margin;
    }
    return std::size_t{0};
  }();
  return columns;
}

void multiply_transposed(MatrixView<float> a, MatrixView<float> b, Matrix<float>& out) {
  const SingleThreaded single;
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, dim(a.rows), dim(b.rows), dim(a.cols), 1,
              a.data, dim(a.cols), b.data, dim(b.cols), 0, out.data(), dim(out.cols()));
}

void multiply(MatrixView<float> a, MatrixView<float> b, std::size_t cols, Matrix<float>& out) {
  const SingleThreaded single;
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, dim(a.rows), dim(cols), dim(a.cols), 1,
              a.data, dim(a.cols), b.data, dim(b.cols), 0, out.data(), dim(out.cols()));
}

void add_outer_products(float factor, MatrixView<float> a, MatrixView<float> b,
                        Matrix<float>& out) {
  const SingleThreaded single;
  cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, dim(a.cols), dim(b.cols), dim(a.rows),
              factor, a.data, dim(a.cols), b.data, dim(b.cols), 1, out.data(), dim(out.cols()));
}

void add_scaled(float factor, const Matrix<float>& a, Matrix<float>& out) {
  const SingleThreaded single;
  cblas_saxpy(dim(a.flat().size()), factor, a.data(), 1, out.data(), 1);
}

Matrix<double> product(MatrixView<double> a, MatrixView<double> b) {
  return general_product(a, b, CblasNoTrans);
}

Matrix<double> dot_products(MatrixView<double> a, MatrixView<double> b) {
  return general_product(a, b, CblasTrans);
}

void invert(Matrix<double>& matrix) {
  const SingleThreaded single;
  const blasint n = dim(matrix.rows());
  blasint info = 0;
  // Fortran's upper triangle is the lower one here.
  dpotrf_("U", &n, matrix.data(), &n, &info, 1);
  if (info == 0) dpotri_("U", &n, matrix.data(), &n, &info, 1);
  if (info != 0) fail<Error>("LAPACK could not invert a {0} x {0} matrix (code {1})", n, info);
  mirror_lower_triangle(matrix);
}

}  // namespace coverset::blas
