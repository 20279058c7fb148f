#include "grouping/near_copies.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>

#include "base/disjoint_sets.h"
#include "grouping/points.h"

namespace coverset {
namespace {

constexpr float near_fraction = 0.2F;  // Of the median distance.
/// More rows than this are a kind of image, such as blank glass, and not copies of one.
constexpr std::size_t largest_cluster = 8;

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
    tbb::parallel_for(std::size_t{0}, points.size(), Points::block_rows, [&](std::size_t first) {
      points.for_later_pairs(first, points.size(), note);
    });
  } else {
    points.for_likely_neighbours([&](std::span<const std::size_t> chosen) {
      const Matrix<float> squared = points.squared_distances(chosen);
      for (std::size_t a = 0; a < chosen.size(); ++a) {
        for (std::size_t b = a + 1; b < chosen.size(); ++b)
          note(chosen[a], chosen[b], squared(a, b));
      }
    });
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
