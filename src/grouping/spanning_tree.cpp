#include "grouping/spanning_tree.h"

#include <oneapi/tbb/parallel_for.h>

#include <cmath>
#include <mutex>
#include <utility>

#include "base/disjoint_sets.h"

namespace coverset {
namespace {

/// Some points, as Prim's algorithm goes on.
class Side {
 public:
  /// `squared` has a row for each point, and a column for each of the side that it faces.
  Side(Points::Chosen points, Matrix<float> squared)
      : points_(points), squared_(std::move(squared)) {
    for (std::uint32_t to = 0; to < points.size(); ++to) outside_.push_back({HUGE_VALF, 0, to});
  }

  bool is_done() const { return outside_.empty(); }
  float least() const { return is_done() ? HUGE_VALF : outside_[nearest_].length; }

  /// Has its nearest point join the tree, and gives that point's edge.
  Edge join_nearest(Side& faced) {
    const Edge edge = std::exchange(outside_[nearest_], outside_.back());
    outside_.pop_back();
    const auto point = static_cast<std::uint32_t>(points_[edge.to]);
    faced.offer(point, squared_.row(edge.to));
    if (&faced != this) {
      nearest_ = static_cast<std::size_t>(std::ranges::min_element(outside_, {}, &Edge::length) -
                                          outside_.begin());
    }
    return {std::sqrt(std::max(edge.length, 0.0F)), edge.from, point};
  }

 private:
  void offer(std::uint32_t from, std::span<const float> squared) {
    float least = HUGE_VALF;
    nearest_ = 0;
    for (std::size_t k = 0; Edge& edge : outside_) {
      if (squared[edge.to] < edge.length) edge = {squared[edge.to], from, edge.to};
      if (edge.length < least) std::tie(least, nearest_) = std::pair(edge.length, k);
      ++k;
    }
  }

  Points::Chosen points_;
  Matrix<float> squared_;
  /// The shortest edge from the tree to each other point: squared, and `to` its place here.
  std::vector<Edge> outside_;
  std::size_t nearest_ = 0;
};

/// Of the edges between two sides, which may be the same one.
std::vector<Edge> tree_of(Side& one, Side& other) {
  one.join_nearest(other);  // The root has no edge.
  std::vector<Edge> edges;
  while (!one.is_done() || !other.is_done()) {
    const bool is_ones = other.is_done() || one.least() < other.least();
    edges.push_back(is_ones ? one.join_nearest(other) : other.join_nearest(one));
  }
  return edges;
}

/// As `transposed`, but in strips, since a block's rows all fall in the same few sets of the cache.
Matrix<float> turned(const Matrix<float>& matrix) {
  constexpr std::size_t strip = 8;
  auto result = Matrix<float>::uninitialised(matrix.cols(), matrix.rows());
  for (std::size_t first = 0; first < matrix.rows(); first += strip) {
    for (std::size_t j = 0; j < matrix.cols(); ++j) {
      for (std::size_t i = first; i < std::min(first + strip, matrix.rows()); ++i)
        result(j, i) = matrix(i, j);
    }
  }
  return result;
}

std::vector<Edge> tree_within(const Points& points, Points::Chosen chosen) {
  Side all(chosen, points.squared_distances(chosen));
  return tree_of(all, all);
}

std::vector<Edge> tree_between(const Points& points, Points::Chosen left, Points::Chosen right) {
  Matrix<float> squared = points.later_squared_distances(left, right);
  Side later(right, turned(squared));
  Side earlier(left, std::move(squared));
  return tree_of(earlier, later);
}

}  // namespace

// An edge of the whole tree is also one of the tree of any set of edges that holds it.
std::vector<Edge> spanning_tree(const Points& points, bool every_pair) {
  std::vector<Edge> edges;
  std::mutex mutex;
  const auto add = [&](const std::vector<Edge>& tree) {
    const std::scoped_lock lock(mutex);
    edges.insert(edges.end(), tree.begin(), tree.end());
  };
  if (every_pair) {
    tbb::parallel_for(std::size_t{0}, points.size(), Points::block_rows, [&](std::size_t first) {
      Points::for_later_blocks(first, points.size(),
                               [&](Points::Chosen left, Points::Chosen right) {
                                 add(left[0] == right[0] ? tree_within(points, left)
                                                         : tree_between(points, left, right));
                               });
    });
  } else {
    points.for_likely_neighbours([&](Points::Chosen chosen) { add(tree_within(points, chosen)); });
  }
  std::ranges::sort(edges);
  DisjointSets joined(points.size());
  std::vector<Edge> tree;
  for (const Edge& edge : edges) {
    if (joined.join(edge.from, edge.to)) tree.push_back(edge);
  }
  return tree;
}

}  // namespace coverset
