#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "grouping/points.h"

namespace coverset {

struct Edge {
  float length = 0;
  std::uint32_t from = 0;
  std::uint32_t to = 0;

  auto operator<=>(const Edge&) const = default;
};

/// The points' minimum spanning tree, shortest edge first: the merges of single linkage. Unless
/// `every_pair`, it is that of the likely neighbours, and may fall into parts.
std::vector<Edge> spanning_tree(const Points& points, bool every_pair);

}  // namespace coverset
