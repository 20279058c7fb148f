#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

/// Recognises a feature row after rescaling, float16 storage or another machine's rounding, from
/// eight random projections of it. Those are too few to give the row back.
class Sketches {
 public:
  static constexpr std::size_t length = 8;

  /// Sorted, as the constructor needs them.
  static Matrix<float> of(MatrixView<float> rows, std::span<const std::size_t> blocks = {});
  static Matrix<float> merged(const Matrix<float>& some, const Matrix<float>& others);
  /// Any blocks are scaled to the same length first.
  Sketches(MatrixView<float> sorted, std::size_t width, std::span<const std::size_t> blocks = {});

  /// The first sketch that is this row's. Copies of a row all get the same answer.
  std::optional<std::size_t> find(std::span<const float> row) const;

 private:
  std::array<float, length> sketch(std::span<const float> row) const;

  MatrixView<float> sorted_;
  std::vector<std::size_t> blocks_;
  Matrix<double> directions_;
};

}  // namespace coverset
