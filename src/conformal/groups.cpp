#include "conformal/groups.h"

#include <oneapi/tbb/parallel_for.h>

#include <unordered_map>

#include "conformal/near_copies.h"
#include "data/disjoint_sets.h"
#include "data/text.h"

namespace coverset {
namespace {

void join_duplicates(MatrixView<float> features, const Sketches& sketches,
                     std::span<const std::size_t> order, Copies sought, DisjointSets& groups,
                     Grouping& grouping) {
  const std::size_t rows = order.size();
  const auto clusters = sought == Copies::exact
                            ? every_index(rows)
                            : near_copy_clusters(features, order, sought == Copies::near);
  std::vector<std::size_t> sketch_of(rows);
  tbb::parallel_for(std::size_t{0}, rows, [&](std::size_t i) {
    sketch_of[i] = sketches.find(features.row(order[i])).value_or(rows + i);
  });
  DisjointSets copies(rows);
  std::unordered_map<std::size_t, std::size_t> first_with_sketch;
  for (std::size_t i = 0; i < rows; ++i) {
    if (clusters[i] < rows) copies.join(order[i], order[clusters[i]]);
    copies.join(order[i], first_with_sketch.try_emplace(sketch_of[i], order[i]).first->second);
  }

  std::vector<bool> spans_groups(rows);
  for (const std::size_t row : order) {
    if (groups.root(row) != groups.root(copies.root(row))) spans_groups[copies.root(row)] = true;
  }
  for (std::size_t i = 0; i < rows; ++i) {
    if (spans_groups[copies.root(order[i])]) {
      ++grouping.joined_rows;
    } else if (clusters[i] == rows) {
      ++grouping.crowded_rows;
    }
    groups.join(order[i], copies.root(order[i]));
  }
}

}  // namespace

Grouping find_groups(std::span<const std::string> names, MatrixView<float> features,
                     const Sketches& sketches, std::span<const std::size_t> order, Copies copies) {
  DisjointSets groups(order.size());
  std::unordered_map<std::string, std::size_t> first_with_name;
  for (std::size_t row = 0; row < names.size(); ++row) {
    // Joining "p1" to "P1" can only make sets larger; parting them could break the guarantee.
    if (std::string name = folded(names[row]); !name.empty()) {
      groups.join(row, first_with_name.try_emplace(std::move(name), row).first->second);
    }
  }
  Grouping grouping{.of_row = std::vector<std::int32_t>(order.size())};
  if (features.rows > 1) join_duplicates(features, sketches, order, copies, groups, grouping);

  std::vector<std::int32_t> numbers(order.size(), -1);
  for (const std::size_t row : order) {
    std::int32_t& number = numbers[groups.root(row)];
    if (number < 0) number = static_cast<std::int32_t>(grouping.count++);
    grouping.of_row[row] = number;
  }
  return grouping;
}

}  // namespace coverset
