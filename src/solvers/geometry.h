#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "coverset/matrix.h"

// What `ridge` and `landmark-ridge` share.
namespace coverset {

/// Unit rows, less their mean. Without centring, distances cancel in float32.
struct Geometry {
  /// Blocks of those widths are joined at equal weight.
  explicit Geometry(MatrixView<float> features, std::span<const std::size_t> blocks = {});

  /// Between all rows, as float or double.
  template <class T>
  Matrix<T> distances() const;
  /// K + lambda I.
  Matrix<double> kernel() const;

  Matrix<double> centred;
  std::vector<float> centre;
  std::vector<double> norms;  ///< The centred rows' squared lengths.
};

/// For the point prediction: the root of the mean class count over each class's own.
std::vector<float> class_balance(std::span<const std::int32_t> labels, std::size_t classes);

}  // namespace coverset
