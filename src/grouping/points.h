#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "base/blas.h"
#include "base/checkpoint.h"
#include "coverset/matrix.h"

namespace coverset {

/// Unit rows in a given order, centred so that float32 keeps their distances.
class Points {
 public:
  static constexpr std::size_t block_rows = 512;

  Points(MatrixView<float> features, std::span<const std::size_t> order);

  std::size_t size() const { return rows_.rows(); }
  MatrixView<float> rows() const { return rows_; }

  /// Calls visit(i, j, squared distance) for each i in the block at `first` and i < j < end.
  template <class Visit>
  void for_later_pairs(std::size_t first, std::size_t end, const Visit& visit) const {
    const auto block_at = [&](std::size_t at) {
      return rows().slice(at, std::min(block_rows, end - at));
    };
    const auto left = block_at(first);
    auto dots = Matrix<float>::uninitialised(left.rows, left.rows);
    for (std::size_t start = first; start < end; start += block_rows) {
      checkpoint();
      const auto right = block_at(start);
      blas::multiply_transposed(left, right, dots);
      for (std::size_t i = first; i < first + left.rows; ++i) {
        for (std::size_t j = std::max(start, i + 1); j < start + right.rows; ++j) {
          visit(i, j, norms_[i] + norms_[j] - 2 * dots(i - first, j - start));
        }
      }
    }
  }

  Matrix<float> squared_distances(std::span<const std::size_t> chosen) const;
  /// From the first 2,048 points.
  float median_squared_distance() const;

  /// Visits small, sorted sets of points that random cuts leave together, in N log N. Sets that are
  /// visited at the same time share no point.
  using VisitSet = std::function<void(std::span<const std::size_t>)>;
  void for_likely_neighbours(const VisitSet& visit) const;

 private:
  Matrix<float> rows_;
  std::vector<float> norms_;
};

}  // namespace coverset
