#include "conformal/groups.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <unordered_map>

#include "data/checkpoint.h"
#include "data/text.h"
#include "data/vectors.h"
#include "kernels/blas.h"

namespace coverset {
namespace {

constexpr float near_fraction = 0.2F;  // Of the median distance.
/// More rows than this are a kind of image, such as blank glass, and not copies of one.
constexpr std::size_t largest_cluster = 8;
constexpr std::size_t median_sample = 2048;
constexpr std::size_t block_rows = 512;

class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parents_(every_index(count)) {}
  std::size_t root(std::size_t i) {
    while (parents_[i] != i) i = parents_[i] = parents_[parents_[i]];
    return i;
  }
  void join(std::size_t a, std::size_t b) {
    a = root(a);
    b = root(b);
    parents_[a] = b;
  }

 private:
  std::vector<std::size_t> parents_;
};

/// Unit rows in the given order, centred so that float32 keeps their distances.
class Points {
 public:
  Points(MatrixView<float> features, std::span<const std::size_t> order)
      : rows_(features.rows, features.cols), norms_(features.rows) {
    std::vector<double> mean(features.cols);
    for (std::size_t i = 0; i < size(); ++i) {
      const auto unit = unit_rows<float>(features.slice(order[i], 1));
      std::ranges::copy(unit.flat(), rows_.row(i).begin());
      for (std::size_t k = 0; k < mean.size(); ++k)
        mean[k] += unit(0, k) / static_cast<double>(size());
    }
    for (std::size_t i = 0; i < size(); ++i) {
      for (std::size_t k = 0; k < mean.size(); ++k) rows_(i, k) -= static_cast<float>(mean[k]);
      norms_[i] = static_cast<float>(squared_length(rows_.row(i)));
    }
  }

  std::size_t size() const { return rows_.rows(); }

  /// Calls visit(i, j, squared distance) for each i in the block at `first` and i < j < end.
  template <class Visit>
  void for_later_pairs(std::size_t first, std::size_t end, const Visit& visit) const {
    const auto block_at = [&](std::size_t at) {
      return rows_.view().slice(at, std::min(block_rows, end - at));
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

 private:
  Matrix<float> rows_;
  std::vector<float> norms_;
};

/// For each point, a name for its cluster of near-copies, or `points.size()` if that is too large.
std::vector<std::size_t> near_copy_clusters(const Points& points) {
  const float limit = near_fraction * near_fraction * points.median_squared_distance();
  // A point with more neighbours than a cluster may have needs no list of them.
  std::vector<std::vector<std::size_t>> neighbours(points.size());
  std::vector<std::atomic<bool>> crowded(points.size());
  tbb::parallel_for(std::size_t{0}, points.size(), block_rows, [&](std::size_t first) {
    points.for_later_pairs(first, points.size(), [&](std::size_t i, std::size_t j, float squared) {
      if (squared >= limit) return;
      if (neighbours[i].size() < largest_cluster) {
        neighbours[i].push_back(j);
      } else if (!crowded[j].load(std::memory_order_relaxed)) {
        crowded[j] = true;
      }
    });
  });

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

void join_duplicates(MatrixView<float> features, const Sketches& sketches,
                     std::span<const std::size_t> order, Copies sought, DisjointSets& groups,
                     Grouping& grouping) {
  const std::size_t rows = order.size();
  const auto clusters =
      sought == Copies::near ? near_copy_clusters(Points(features, order)) : every_index(rows);
  DisjointSets copies(rows);
  std::unordered_map<std::size_t, std::size_t> first_with_sketch;
  for (std::size_t i = 0; i < rows; ++i) {
    if (clusters[i] < rows) copies.join(order[i], order[clusters[i]]);
    const std::size_t sketch = sketches.find(features.row(order[i])).value_or(rows + i);
    copies.join(order[i], first_with_sketch.try_emplace(sketch, order[i]).first->second);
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
