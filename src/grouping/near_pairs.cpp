#include "grouping/near_pairs.h"

#include <oneapi/tbb/parallel_for.h>

#include "base/vectors.h"

namespace coverset {

std::vector<std::size_t> widest_columns(MatrixView<float> centred) {
  constexpr std::size_t least_columns = 32;
  std::vector<double> minus_spread(centred.cols);
  for (std::size_t i = 0; i < std::min(centred.rows, Points::block_rows); ++i) {
    for (std::size_t k = 0; const double value : centred.row(i)) minus_spread[k++] -= value * value;
  }
  std::vector<std::size_t> columns = order_by(minus_spread);
  columns.resize(std::max(centred.cols / 8, std::min(centred.cols, least_columns)));
  return columns;
}

NearPairs::NearPairs(const Points& points, float squared_limit)
    : points_(points),
      narrow_(points.in_columns(widest_columns(points.rows()))),
      limit_(squared_limit) {}

void NearPairs::find(Points::Chosen left, Points::Chosen right, const Note& note) const {
  // A pair alone costs about as much as this many do together.
  constexpr std::size_t cost_alone = 32;
  const float bound = 1.01F * limit_;  // So that no rounding loses a pair.
  const Matrix<float> bounds = narrow_.later_squared_distances(left, right);
  std::vector<std::size_t> doubtful_rows;
  std::size_t doubtful = 0;
  for (std::size_t a = 0; a < left.size(); ++a) {
    std::uint32_t count = 0;
    for (const float x : bounds.row(a).subspan(Points::first_later(left[a], right)))
      count += x < bound ? 1 : 0;
    if (count > 0) doubtful_rows.push_back(a);
    doubtful += count;
  }
  const bool together = cost_alone * doubtful > doubtful_rows.size() * right.size();
  for (std::size_t& a : doubtful_rows) a = left[a];
  const Matrix<float> squared =
      together ? points_.later_squared_distances(doubtful_rows, right) : Matrix<float>();
  for (std::size_t k = 0; k < doubtful_rows.size(); ++k) {
    const std::size_t i = doubtful_rows[k];
    const auto own = bounds.row(Points::first_later(i, left) - 1);
    for (std::size_t b = Points::first_later(i, right); b < right.size(); ++b) {
      if (together ? squared(k, b) < limit_
                   : own[b] < bound && points_.squared_distance(i, right[b]) < limit_)
        note(i, right[b]);
    }
  }
}

void NearPairs::find_all(const Note& note) const {
  tbb::parallel_for(std::size_t{0}, points_.size(), Points::block_rows, [&](std::size_t first) {
    Points::for_later_blocks(first, points_.size(), [&](Points::Chosen left, Points::Chosen right) {
      find(left, right, note);
    });
  });
}

}  // namespace coverset
