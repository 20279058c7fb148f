#include "conformal/near_copies.h"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_invoke.h>

#include <algorithm>
#include <atomic>
#include <bit>

#include "data/checkpoint.h"
#include "data/disjoint_sets.h"
#include "data/draws.h"
#include "kernels/blas.h"

namespace coverset {
namespace {

constexpr float near_fraction = 0.2F;  // Of the median distance.
/// More rows than this are a kind of image, such as blank glass, and not copies of one.
constexpr std::size_t largest_cluster = 8;
constexpr std::size_t median_sample = 2048;
constexpr std::size_t block_rows = 512;
/// A cut parts a pair at the greatest distance once in 16, so a dozen cuts leave half of them.
constexpr std::size_t rounds_of_cuts = 8;

/// Unit rows in the given order, centred so that float32 keeps their distances.
class Points {
 public:
  Points(MatrixView<float> features, std::span<const std::size_t> order)
      : rows(Matrix<float>::uninitialised(features.rows, features.cols)), norms_(features.rows) {
    std::vector<double> mean(features.cols);
    for (std::size_t i = 0; i < size(); ++i) {
      const auto unit = unit_rows<float>(features.slice(order[i], 1));
      std::ranges::copy(unit.flat(), rows.row(i).begin());
      for (std::size_t k = 0; k < mean.size(); ++k)
        mean[k] += unit(0, k) / static_cast<double>(size());
    }
    tbb::parallel_for(std::size_t{0}, size(), [&](std::size_t i) {
      for (std::size_t k = 0; k < mean.size(); ++k) rows(i, k) -= static_cast<float>(mean[k]);
      norms_[i] = static_cast<float>(squared_length(rows.row(i)));
    });
  }

  std::size_t size() const { return rows.rows(); }

  /// Calls visit(i, j, squared distance) for each i in the block at `first` and i < j < end.
  template <class Visit>
  void for_later_pairs(std::size_t first, std::size_t end, const Visit& visit) const {
    const auto block_at = [&](std::size_t at) {
      return rows.view().slice(at, std::min(block_rows, end - at));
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

  /// Likewise for each pair of the `chosen`, which are sorted.
  template <class Visit>
  void for_pairs_of(std::span<const std::size_t> chosen, const Visit& visit) const {
    checkpoint();
    const Matrix<float> picked = pick(rows, chosen);
    auto dots = Matrix<float>::uninitialised(chosen.size(), chosen.size());
    blas::multiply_transposed(picked, picked, dots);
    for (std::size_t a = 0; a < chosen.size(); ++a) {
      for (std::size_t b = a + 1; b < chosen.size(); ++b)
        visit(chosen[a], chosen[b], dots(a, a) + dots(b, b) - 2 * dots(a, b));
    }
  }

  float median_squared_distance() const {
    const std::size_t sample = std::min(size(), median_sample);
    std::vector<float> squared;
    for (std::size_t first = 0; first < sample; first += block_rows) {
      for_later_pairs(first, sample, [&](auto, auto, float value) { squared.push_back(value); });
    }
    const auto middle = squared.begin() + std::ssize(squared) / 2;
    std::ranges::nth_element(squared, middle);
    return *middle;
  }

  Matrix<float> rows;

 private:
  std::vector<float> norms_;
};

/// Halves `chosen` at the median of each column of `sides` in turn, and visits the last parts.
template <class Visit>
void cut(const Points& points, const Matrix<float>& sides, std::size_t column,
         std::span<std::size_t> chosen, const Visit& visit) {
  if (column == sides.cols()) {
    std::ranges::sort(chosen);
    return points.for_pairs_of(chosen, visit);
  }
  const std::size_t half = chosen.size() / 2;
  std::ranges::nth_element(chosen, chosen.begin() + std::ssize(chosen) / 2, {},
                           [&](std::size_t i) { return std::pair(sides(i, column), i); });
  tbb::parallel_invoke([&] { cut(points, sides, column + 1, chosen.first(half), visit); },
                       [&] { cut(points, sides, column + 1, chosen.subspan(half), visit); });
}

template <class Visit>
void for_likely_pairs(const Points& points, const Visit& visit) {
  Matrix<float> directions(std::bit_width(2 * points.size() / block_rows), points.rows.cols());
  Matrix<float> sides(points.size(), directions.rows());
  auto chosen = every_index(points.size());
  for (std::uint64_t round = 0, draw = 0; round < rounds_of_cuts; ++round) {
    for (float& value : directions.flat())
      value = random_uniform({}, draw++, Purpose::order) - 0.5F;
    if (!directions.empty()) blas::multiply_transposed(points.rows, directions, sides);
    cut(points, sides, 0, chosen, visit);
  }
}

}  // namespace

std::vector<std::size_t> near_copy_clusters(MatrixView<float> features,
                                            std::span<const std::size_t> order, bool every_pair) {
  const Points points(features, order);
  const float limit = near_fraction * near_fraction * points.median_squared_distance();
  // A point with more neighbours than a cluster may have needs no list of them.
  std::vector<std::vector<std::size_t>> neighbours(points.size());
  std::vector<std::atomic<bool>> crowded(points.size());
  const auto note = [&](std::size_t i, std::size_t j, float squared) {
    if (squared >= limit || std::ranges::count(neighbours[i], j) > 0) return;
    if (neighbours[i].size() < largest_cluster) {
      neighbours[i].push_back(j);
    } else if (!crowded[j].load(std::memory_order_relaxed)) {
      crowded[j] = true;
    }
  };
  if (every_pair) {
    tbb::parallel_for(std::size_t{0}, points.size(), block_rows, [&](std::size_t first) {
      points.for_later_pairs(first, points.size(), note);
    });
  } else {
    for_likely_pairs(points, note);
  }

  DisjointSets sets(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (const std::size_t j : neighbours[i]) sets.join(i, j);
  }
  std::vector<std::size_t> sizes(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    sizes[sets.root(i)] += crowded[i] ? largest_cluster + 1 : 1;
  }
  std::vector<std::size_t> clusters(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    clusters[i] = sizes[sets.root(i)] > largest_cluster ? points.size() : sets.root(i);
  }
  return clusters;
}

}  // namespace coverset
