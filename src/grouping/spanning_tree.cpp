#include "grouping/spanning_tree.h"

#include <oneapi/tbb/parallel_for.h>

#include <cmath>
#include <mutex>

#include "base/disjoint_sets.h"

namespace coverset {
namespace {

/// Prim's algorithm.
std::vector<Edge> tree_of(const Points& points, std::span<const std::size_t> chosen) {
  const Matrix<float> squared = points.squared_distances(chosen);
  std::vector<Edge> edges;
  for (std::uint32_t to = 1; to < chosen.size(); ++to) edges.push_back({squared(0, to), 0, to});
  for (auto next = edges.begin(); next != edges.end(); ++next) {
    std::iter_swap(next, std::ranges::min_element(next, edges.end(), {}, &Edge::length));
    const auto from_next = squared.row(next->to);
    for (auto edge = next + 1; edge != edges.end(); ++edge) {
      if (from_next[edge->to] < edge->length) *edge = {from_next[edge->to], next->to, edge->to};
    }
  }
  for (Edge& edge : edges) {
    edge = {std::sqrt(std::max(edge.length, 0.0F)), static_cast<std::uint32_t>(chosen[edge.from]),
            static_cast<std::uint32_t>(chosen[edge.to])};
  }
  return edges;
}

/// Every pair of points is in one of these sets.
void for_pairs_of_blocks(std::size_t size, const Points::VisitSet& visit) {
  constexpr std::size_t block = 1024;
  const std::vector<std::size_t> all = every_index(size);
  if (size <= 2 * block) return visit(all);
  tbb::parallel_for(block, size, block, [&](std::size_t second) {
    for (std::size_t first = 0; first < second; first += block) {
      std::vector<std::size_t> both(&all[first], &all[first] + block);
      both.insert(both.end(), &all[second], &all[second] + std::min(block, size - second));
      visit(both);
    }
  });
}

}  // namespace

// An edge of the whole tree is also one of the tree of any set that holds its ends.
std::vector<Edge> spanning_tree(const Points& points, bool every_pair) {
  std::vector<Edge> edges;
  std::mutex mutex;
  const auto add_tree = [&](std::span<const std::size_t> chosen) {
    const std::vector<Edge> tree = tree_of(points, chosen);
    const std::scoped_lock lock(mutex);
    edges.insert(edges.end(), tree.begin(), tree.end());
  };
  every_pair ? for_pairs_of_blocks(points.size(), add_tree)
             : points.for_likely_neighbours(add_tree);
  std::ranges::sort(edges);
  DisjointSets joined(points.size());
  std::vector<Edge> tree;
  for (const Edge& edge : edges) {
    if (joined.join(edge.from, edge.to)) tree.push_back(edge);
  }
  return tree;
}

}  // namespace coverset
