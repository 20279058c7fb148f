#pragma once

#include <functional>
#include <vector>

#include "grouping/points.h"

namespace coverset {

/// The columns in which some rows vary most. Rows that are far apart nearly always are so even in
/// these alone.
std::vector<std::size_t> widest_columns(MatrixView<float> centred);

/// Finds the pairs of points that are within a limit, by first looking at a few columns.
class NearPairs {
 public:
  /// The points must outlive it.
  NearPairs(const Points& points, float squared_limit);

  using Note = std::function<void(std::size_t earlier, std::size_t later)>;
  /// Each such pair of a left point and a later right one, in order.
  void find(Points::Chosen left, Points::Chosen right, const Note& note) const;
  /// Every such pair, on all threads. One thread notes all of an earlier point's, in order.
  void find_all(const Note& note) const;

 private:
  const Points& points_;
  Points narrow_;
  float limit_;
};

}  // namespace coverset
