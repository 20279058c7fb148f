#include "grouping/copied_class.h"

#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/disjoint_sets.h"
#include "base/vectors.h"
#include "grouping/spanning_tree.h"

namespace coverset {
namespace {

struct Cluster {
  std::vector<std::size_t> members;
  float height = 0;
};

/// A cluster is isolated if its height is under these shares.
struct Isolation {
  float of_median;
  float of_next_merge;
};
constexpr Isolation to_notice{0.6F, 0.85F};
constexpr Isolation to_join{0.7F, 0.9F};

/// Joining isolated clusters of up to that size must remove that share of the class's groups.
struct Sign {
  std::size_t largest;
  double share;
};
/// Bursts, and then a few copies of each image. A larger cluster is a kind of image.
constexpr auto signs = std::to_array<Sign>({{64, 0.6}, {4, 0.3}});
constexpr std::size_t least_removed = 4;

/// In a few dimensions, clusters of every size are isolated by chance. An encoder's features differ
/// in 15 directions or more.
bool spreads_in_many_directions(const Points& points, std::span<const Edge> tree) {
  constexpr double least_directions = 8;
  constexpr std::size_t sample = 256;
  // The longest edges, since those between exact copies have no direction.
  tree = tree.last(std::min(tree.size(), sample));
  std::vector<std::vector<float>> steps;
  for (const Edge& edge : tree) {
    if (edge.length < 0.01F * tree.back().length) continue;
    auto& step = steps.emplace_back(points.rows().cols);
    std::ranges::transform(points.rows().row(edge.from), points.rows().row(edge.to), step.begin(),
                           [&](float a, float b) { return (a - b) / edge.length; });
  }
  double squared_cosines = 0;
  double pairs = 0;
  for (std::size_t a = 0; a < steps.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b, ++pairs)
      squared_cosines +=
          std::pow(std::inner_product(steps[a].begin(), steps[a].end(), steps[b].begin(), 0.0F), 2);
  }
  return squared_cosines * least_directions < pairs;
}

class Linkage {
 public:
  Linkage(const ClassRows& of_class, MatrixView<float> features, bool every_pair)
      : points(features, of_class.rows),
        tree(spanning_tree(points, every_pair)),
        sources_(of_class.sources) {
    for (const std::size_t source : sources_) ++source_sizes_[source];
  }

  /// One may lie within another. `median` is of the points' distances.
  std::vector<Cluster> isolated(Isolation isolation, std::size_t largest, float median) const {
    std::vector<Cluster> clusters(points.size());
    for (std::size_t i = 0; i < clusters.size(); ++i) clusters[i].members = {i};
    DisjointSets sets(points.size());
    std::vector<Cluster> found;
    for (const Edge& edge : tree) {
      std::array roots{sets.root(edge.from), sets.root(edge.to)};
      const float limit =
          std::min(isolation.of_median * median, isolation.of_next_merge * edge.length);
      for (const std::size_t root : roots) {
        const auto& [members, height] = clusters[root];
        if (members.size() > 1 && members.size() <= largest && height < limit &&
            !is_a_source(members))
          found.push_back(clusters[root]);
      }
      std::ranges::sort(roots, {}, [&](std::size_t root) { return clusters[root].members.size(); });
      Cluster& merged = clusters[roots[1]];
      std::ranges::copy(std::exchange(clusters[roots[0]].members, {}),
                        std::back_inserter(merged.members));
      merged.height = edge.length;
      sets.join(roots[0], roots[1]);
    }
    return found;
  }

  const Points points;
  const std::vector<Edge> tree;

 private:
  /// One site's images can look more alike than two sites' do.
  bool is_a_source(std::span<const std::size_t> cluster) const {
    const std::size_t source = sources_[cluster[0]];
    return 2 * cluster.size() > source_sizes_.at(source) && source_sizes_.size() > 1 &&
           std::ranges::all_of(cluster, [&](std::size_t i) { return sources_[i] == source; });
  }

  const std::vector<std::size_t>& sources_;
  std::map<std::size_t, std::size_t> source_sizes_;
};

/// Whether joining the clusters removes that share of the groups, and at least `least` of them.
bool removes(std::span<const Cluster> clusters, std::span<const std::size_t> groups, double share,
             std::size_t least) {
  std::map<std::size_t, std::size_t> numbers;
  for (const std::size_t group : groups) numbers.try_emplace(group, numbers.size());
  DisjointSets sets(numbers.size());
  std::size_t removed = 0;
  for (const Cluster& cluster : clusters) {
    for (const std::size_t i : cluster.members)
      removed += sets.join(numbers[groups[i]], numbers[groups[cluster.members[0]]]) ? 1 : 0;
  }
  return removed >= least &&
         static_cast<double>(removed) >= share * static_cast<double>(numbers.size());
}

/// A class that is a few kinds of image also falls into isolated clusters. But those are no tighter
/// than the other classes are, and often hold their rows too.
bool are_kinds_of_image(std::span<const Cluster> clusters, const ClassRows& of_class,
                        MatrixView<float> features) {
  constexpr std::size_t most_kinds = 4;
  constexpr std::size_t sample = 256;
  clusters = clusters.first(std::min(clusters.size(), sample));
  std::vector<std::size_t> rows;
  for (const Cluster& cluster : clusters) rows.push_back(of_class.rows[cluster.members[0]]);
  rows.insert(rows.end(), of_class.others.begin(), of_class.others.end());
  const Matrix<float> squared = Points(features, rows).squared_distances(every_index(rows.size()));
  std::vector<float> nearest_other(rows.size(), HUGE_VALF);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = clusters.size(); j < rows.size(); ++j) {
      if (j != i)
        nearest_other[i] = std::min(nearest_other[i], std::sqrt(std::max(squared(i, j), 0.0F)));
    }
  }
  const auto others = std::span(nearest_other).subspan(clusters.size());
  std::ranges::sort(others);
  const float spacing =
      clusters.size() > most_kinds || others.empty() ? HUGE_VALF : others[others.size() / 2];
  std::size_t loose = 0;
  for (std::size_t k = 0; k < clusters.size(); ++k)
    loose +=
        clusters[k].height >= to_notice.of_next_merge * std::min(spacing, nearest_other[k]) ? 1 : 0;
  return 2 * loose > clusters.size();
}

/// Without those that lie within another, which come before it.
std::vector<Cluster> outermost(std::vector<Cluster> clusters) {
  std::set<std::size_t> taken;
  std::ranges::reverse(clusters);
  std::erase_if(clusters, [&](const Cluster& cluster) {
    const bool inner = taken.contains(cluster.members[0]);
    taken.insert(cluster.members.begin(), cluster.members.end());
    return inner;
  });
  return clusters;
}

}  // namespace

std::vector<std::vector<std::size_t>> copies_in(const ClassRows& of_class,
                                                MatrixView<float> features, bool every_pair) {
  if (std::set(of_class.groups.begin(), of_class.groups.end()).size() <= least_removed) return {};
  const Linkage linkage(of_class, features, every_pair);
  for (const auto& [largest, share] : signs) {
    // The median is slow to find, and most classes show no sign whatever it is.
    if (!removes(linkage.isolated(to_notice, largest, HUGE_VALF), of_class.named_groups, share,
                 least_removed))
      continue;
    const float median = std::sqrt(linkage.points.median_squared_distance());
    const std::vector<Cluster> noticed = outermost(linkage.isolated(to_notice, largest, median));
    // If the copies are nearly all known already, a wider search would only join other images.
    if (!removes(noticed, of_class.named_groups, share, least_removed) ||
        !removes(noticed, of_class.groups, 0.1, 3) ||
        !spreads_in_many_directions(linkage.points, linkage.tree) ||
        are_kinds_of_image(noticed, of_class, features))
      continue;
    std::vector<std::vector<std::size_t>> copies;
    for (const Cluster& cluster : linkage.isolated(to_join, largest, median))
      copies.push_back(pick(of_class.rows, cluster.members));
    return copies;
  }
  return {};
}

}  // namespace coverset
