#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

/// Unit rows in a given order, centred so that float32 keeps their distances.
class Points {
 public:
  static constexpr std::size_t block_rows = 512;
  using Chosen = std::span<const std::size_t>;

  Points(MatrixView<float> features, Chosen order);
  /// The same points in some of their columns, where no distance is greater.
  Points in_columns(Chosen columns) const;

  std::size_t size() const { return rows_.rows(); }
  MatrixView<float> rows() const { return rows_; }

  /// Has visit(left, right) take the block at `first` with itself, and then with each later block
  /// of the points before `end`.
  static void for_later_blocks(std::size_t first, std::size_t end,
                               const std::function<void(Chosen, Chosen)>& visit);

  /// Calls visit(i, j, squared distance) for each i in the block at `first` and i < j < end.
  template <class Visit>
  void for_later_pairs(std::size_t first, std::size_t end, const Visit& visit) const {
    for_later_blocks(first, end, [&](Chosen left, Chosen right) {
      const Matrix<float> squared = later_squared_distances(left, right);
      for (std::size_t a = 0; a < left.size(); ++a) {
        for (std::size_t b = first_later(left[a], right); b < right.size(); ++b)
          visit(left[a], right[b], squared(a, b));
      }
    });
  }

  /// The place in a sorted list of the first point after that one.
  static std::size_t first_later(std::size_t point, Chosen sorted) {
    return static_cast<std::size_t>(std::ranges::upper_bound(sorted, point) - sorted.begin());
  }

  /// Left x right, which are sorted. An entry is set only if its right point is the later.
  Matrix<float> later_squared_distances(Chosen left, Chosen right) const;
  /// Of each of some sorted points from each.
  Matrix<float> squared_distances(Chosen chosen) const;
  float squared_distance(std::size_t i, std::size_t j) const;
  /// From the first 2,048 points.
  float median_squared_distance() const;

  /// Visits small, sorted sets of points that random cuts leave together, in N log N. Sets that are
  /// visited at the same time share no point.
  using VisitSet = std::function<void(Chosen)>;
  void for_likely_neighbours(const VisitSet& visit) const;

 private:
  Points(std::size_t size, std::size_t width);

  Matrix<float> rows_;
  std::vector<float> norms_;
};

}  // namespace coverset
