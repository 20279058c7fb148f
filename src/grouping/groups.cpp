#include "grouping/groups.h"

#include <oneapi/tbb/parallel_for.h>

#include <unordered_map>

#include "base/disjoint_sets.h"
#include "base/text.h"
#include "data/blocks.h"
#include "data/rows.h"
#include "grouping/copied_class.h"
#include "grouping/near_copies.h"
#include "grouping/sketches.h"

namespace coverset {
namespace {

DisjointSets by_name(std::span<const std::string> names, std::size_t rows) {
  DisjointSets sets(rows);
  std::unordered_map<std::string, std::size_t> first_with_name;
  for (std::size_t row = 0; row < names.size(); ++row) {
    if (std::string name = group_key(names[row]); !name.empty() && !says_missing(names[row]))
      sets.join(row, first_with_name.try_emplace(std::move(name), row).first->second);
  }
  return sets;
}

/// Gives whether each row is in a cluster that is too large to join.
std::vector<bool> join_duplicates(const GroupClues& clues, std::span<const std::size_t> order,
                                  Copies sought, DisjointSets& copies) {
  const std::size_t rows = order.size();
  const auto clusters = sought == Copies::exact
                            ? every_index(rows)
                            : near_copy_clusters(clues.features, order, sought == Copies::near);
  const Sketches sketches(clues.sketches, clues.features.cols, clues.blocks);
  std::vector<std::size_t> sketch_of(rows);
  tbb::parallel_for(std::size_t{0}, rows, [&](std::size_t i) {
    sketch_of[i] = sketches.find(clues.features.row(order[i])).value_or(rows + i);
  });
  std::unordered_map<std::size_t, std::size_t> first_with_sketch;
  std::vector<bool> crowded(rows);
  for (std::size_t i = 0; i < rows; ++i) {
    crowded[order[i]] = clusters[i] == rows;
    if (clusters[i] < rows) copies.join(order[i], order[clusters[i]]);
    copies.join(order[i], first_with_sketch.try_emplace(sketch_of[i], order[i]).first->second);
  }
  return crowded;
}

DisjointSets both_of(DisjointSets named, DisjointSets& copies, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) named.join(row, copies.root(row));
  return named;
}

void join_copied_classes(const GroupClues& clues, std::span<const std::size_t> order, Copies sought,
                         DisjointSets& named, DisjointSets& copies) {
  DisjointSets groups = both_of(named, copies, order.size());
  DisjointSets sources = by_name(clues.sources, order.size());
  std::vector<ClassRows> classes(std::ranges::max(clues.labels) + 1);
  for (const std::size_t row : order) {
    ClassRows& own = classes[clues.labels[row]];
    own.rows.push_back(row);
    own.named_groups.push_back(named.root(row));
    own.groups.push_back(groups.root(row));
    own.sources.push_back(clues.sources.empty() ? 0 : sources.root(row));
  }
  std::vector<std::vector<std::vector<std::size_t>>> found(classes.size());
  tbb::parallel_for(std::size_t{0}, classes.size(), [&](std::size_t c) {
    constexpr std::size_t sample = 2048;
    ClassRows own = std::move(classes[c]);
    for (auto row = order.begin(); row != order.end() && own.others.size() < sample; ++row) {
      if (std::cmp_not_equal(clues.labels[*row], c)) own.others.push_back(*row);
    }
    found[c] = copies_in(own, clues.features, sought == Copies::near);
  });
  for (const auto& clusters : found) {
    for (const auto& cluster : clusters) {
      for (const std::size_t row : cluster) copies.join(row, cluster[0]);
    }
  }
}

}  // namespace

Grouping find_groups(const GroupClues& clues, std::span<const std::size_t> order, Copies sought) {
  const std::size_t rows = order.size();
  DisjointSets named = by_name(clues.names, rows);
  DisjointSets copies = by_name(clues.copy_of, rows);
  std::vector<bool> crowded(rows);
  if (clues.features.rows > 1) {
    const BalancedRows features(clues.features, clues.blocks);
    GroupClues balanced = clues;
    balanced.features = features.view();
    crowded = join_duplicates(balanced, order, sought, copies);
    if (sought != Copies::exact) join_copied_classes(balanced, order, sought, named, copies);
  }

  std::vector<bool> spans_groups(rows);
  for (const std::size_t row : order) {
    if (named.root(row) != named.root(copies.root(row))) spans_groups[copies.root(row)] = true;
  }
  Grouping grouping{.of_row = std::vector<std::int32_t>(rows)};
  for (const std::size_t row : order) {
    if (spans_groups[copies.root(row)]) {
      ++grouping.joined_rows;
    } else if (crowded[row]) {
      ++grouping.crowded_rows;
    }
  }

  DisjointSets groups = both_of(named, copies, rows);
  std::vector<std::int32_t> numbers(order.size(), -1);
  for (const std::size_t row : order) {
    std::int32_t& number = numbers[groups.root(row)];
    if (number < 0) number = static_cast<std::int32_t>(grouping.count++);
    grouping.of_row[row] = number;
  }
  return grouping;
}

}  // namespace coverset
