#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

/// For each row in `order`, the place in it of one row of its cluster of near-copies, or the number
/// of rows if that cluster is too large to be copies. Unless `every_pair`, only rows that random
/// cuts leave together are compared, which takes N log N and finds all but about 1 pair in 200 at
/// the greatest distance that counts.
std::vector<std::size_t> near_copy_clusters(MatrixView<float> features,
                                            std::span<const std::size_t> order, bool every_pair);

/// Finds the new rows that are near-copies of a support set's. A row that is needlessly left out
/// of a test biases it. So a copy must not only be near to its original, but far nearer to it than
/// to any row of another group.
class NearCopyFinder {
 public:
  /// The support's rows, which must outlive it.
  NearCopyFinder(MatrixView<float> features, std::span<const std::int32_t> groups,
                 std::span<const std::int32_t> labels);

  /// Whether each row is one. A row that is zero or not finite is not.
  std::vector<char> find(MatrixView<float> rows) const;

 private:
  /// The rows' `columns_`, as they are once the rows have unit length and are centred.
  Matrix<float> shortened(MatrixView<float> rows) const;
  /// `bounds` are at most the row's squared distances from the support's.
  bool is_copy(std::span<const float> row, std::span<const float> bounds) const;

  MatrixView<float> features_;
  std::span<const std::int32_t> groups_;
  /// Whether the row's class has other groups. If not, its rows may merely be alike.
  std::vector<bool> has_peers_;
  float limit_ = 0;   ///< Of the squared distance.
  double ratio_ = 0;  ///< The most that a copy's distance is of that to another group.
  /// Those that vary most. A copy's original is among the nearest rows even in these alone.
  std::vector<std::size_t> columns_;
  std::vector<double> centre_;
  Matrix<float> short_rows_;
  std::vector<float> short_norms_;
  std::vector<double> lengths_;
};

}  // namespace coverset
