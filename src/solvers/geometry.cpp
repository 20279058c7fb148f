#include "solvers/geometry.h"

#include <oneapi/tbb/parallel_for.h>

#include <cmath>

#include "base/blas.h"
#include "base/checkpoint.h"
#include "base/vectors.h"
#include "kernels/ridge.h"

namespace coverset {

Geometry::Geometry(MatrixView<float> features, std::span<const std::size_t> blocks)
    : centred(unit_rows<double>(features, blocks)) {
  const std::size_t rows = centred.rows();
  const auto mean = blas::product(Matrix<double>(1, rows, 1 / static_cast<double>(rows)), centred);
  centre.assign(mean.flat().begin(), mean.flat().end());
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t k = 0; k < centred.cols(); ++k) centred(i, k) -= centre[k];
    norms.push_back(squared_length(centred.row(i)));
  }
}

// In strips, so that the float form takes no N x N matrix of doubles.
template <class T>
Matrix<T> Geometry::distances() const {
  constexpr std::size_t strip = 128;
  const MatrixView<double> rows = centred;
  auto result = Matrix<T>::uninitialised(rows.rows, rows.rows);
  tbb::parallel_for(std::size_t{0}, rows.rows, strip, [&](std::size_t first) {
    checkpoint();
    const std::size_t end = std::min(first + strip, rows.rows);
    const auto dots = blas::dot_products(rows.slice(0, end), rows.slice(first, end - first));
    for (std::size_t j = 0; j < end; ++j) {
      for (std::size_t i = std::max(first, j); i < end; ++i) {
        const double squared = i == j ? 0 : norms[i] + norms[j] - 2 * dots(j, i - first);
        result(i, j) = result(j, i) = static_cast<T>(std::sqrt(std::max(squared, 0.0)));
      }
    }
  });
  return result;
}

template Matrix<float> Geometry::distances() const;

Matrix<double> Geometry::kernel() const {
  Matrix<double> matrix = distances<double>();
  for (double& value : matrix.flat()) value = 2 - value;
  for (std::size_t i = 0; i < matrix.rows(); ++i) matrix(i, i) += kernels::ridge::lambda;
  return matrix;
}

std::vector<float> class_balance(std::span<const std::int32_t> labels, std::size_t classes) {
  std::vector<float> balance(classes);
  for (const std::int32_t label : labels) ++balance[label];
  const double mean = static_cast<double>(labels.size()) /
                      static_cast<double>(std::ssize(balance) - std::ranges::count(balance, 0));
  for (float& count : balance) count = count == 0 ? 1 : static_cast<float>(std::sqrt(mean / count));
  return balance;
}

}  // namespace coverset
