#include "grouping/near_copies.h"

#include <oneapi/tbb/parallel_for.h>

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "base/blas.h"
#include "base/disjoint_sets.h"
#include "base/vectors.h"
#include "grouping/near_pairs.h"

namespace coverset {
namespace {

constexpr float near_fraction = 0.2F;  // Of the median distance.
/// For a row that is near to one image alone. It takes in copies that were cropped a little.
constexpr float lone_fraction = 0.5F;
/// More rows than this are a kind of image, such as blank glass, and not copies of one.
constexpr std::size_t largest_cluster = 8;

/// `usual`, or less if distinct rows of that width come so near by chance. In d dimensions, one row
/// in r^d is r times nearer than is usual. Unit rows have one dimension fewer than their width.
float beyond_chance(float usual, std::size_t width) {
  constexpr float chance = 1e-7F;
  const auto dimensions = static_cast<float>(std::max<std::size_t>(width, 2) - 1);
  return std::min(usual, std::pow(chance, 1 / dimensions));
}

}  // namespace

std::vector<std::size_t> near_copy_clusters(MatrixView<float> features,
                                            std::span<const std::size_t> order, bool every_pair) {
  const Points points(features, order);
  // Patients with many rows would be joined most often, and so count for less than the others.
  const float fraction = beyond_chance(near_fraction, features.cols);
  const NearPairs near(points, fraction * fraction * points.median_squared_distance());
  // A point with more neighbours than a cluster may have needs no list of them.
  std::vector<std::vector<std::size_t>> neighbours(points.size());
  std::vector<std::atomic<bool>> crowded(points.size());
  const auto note = [&](std::size_t i, std::size_t j) {
    if (std::ranges::count(neighbours[i], j) > 0) return;
    if (neighbours[i].size() < largest_cluster) {
      neighbours[i].push_back(j);
    } else if (!crowded[j].load(std::memory_order_relaxed)) {
      crowded[j] = true;
    }
  };
  if (every_pair) {
    near.find_all(note);
  } else {
    points.for_likely_neighbours([&](Points::Chosen chosen) { near.find(chosen, chosen, note); });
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

NearCopyFinder::NearCopyFinder(MatrixView<float> features, std::span<const std::int32_t> groups,
                               std::span<const std::int32_t> labels)
    : features_(features), groups_(groups) {
  if (features.rows < 2 || features.cols < 2) return;
  constexpr float usual_ratio = 0.6F;
  ratio_ = beyond_chance(usual_ratio, features.cols);
  std::map<std::int32_t, std::set<std::int32_t>> groups_of_class;
  for (std::size_t i = 0; i < features.rows; ++i) groups_of_class[labels[i]].insert(groups[i]);
  for (const std::int32_t label : labels) has_peers_.push_back(groups_of_class[label].size() > 1);

  // Evenly spread, since the rows are sorted by class.
  auto sample = every_index(std::min(features.rows, Points::block_rows));
  for (std::size_t& i : sample) i = i * features.rows / sample.size();
  const Points points(features, sample);
  limit_ = lone_fraction * lone_fraction * points.median_squared_distance();
  columns_ = widest_columns(points.rows());
  const Matrix<double> first = unit_rows<double>(features.slice(0, 1));
  for (const std::size_t k : columns_) centre_.push_back(first(0, k));
  short_rows_ = shortened(features);
  for (std::size_t i = 0; i < features.rows; ++i) {
    short_norms_.push_back(static_cast<float>(squared_length(short_rows_.row(i))));
    lengths_.push_back(std::sqrt(squared_length(features.row(i))));
  }
}

Matrix<float> NearCopyFinder::shortened(MatrixView<float> rows) const {
  auto result = Matrix<float>::uninitialised(rows.rows, columns_.size());
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const double scale = 1 / std::sqrt(squared_length(rows.row(i)));
    for (std::size_t k = 0; k < columns_.size(); ++k)
      result(i, k) = static_cast<float>(rows.row(i)[columns_[k]] * scale - centre_[k]);
  }
  return result;
}

bool NearCopyFinder::is_copy(std::span<const float> row, std::span<const float> bounds) const {
  if (!(std::ranges::min(bounds) < limit_)) return false;
  // In floats that the compiler can vectorise, since most rows of a tight class come this far.
  const auto dot = [](std::span<const float> a, std::span<const float> b) {
    using Row = Eigen::Map<const Eigen::VectorXf>;
    return static_cast<double>(Row(a.data(), std::ssize(a)).dot(Row(b.data(), std::ssize(b))));
  };
  const double length = std::sqrt(dot(row, row));
  const auto squared_distance = [&](std::size_t j) {
    return std::max(2 - 2 * dot(row, features_.row(j)) / (length * lengths_[j]), 0.0);
  };
  std::array<std::size_t, 4> likeliest{};
  const auto bound = [&](std::size_t j) { return bounds[j]; };
  const auto last = std::ranges::partial_sort_copy(std::views::iota(std::size_t{0}, bounds.size()),
                                                   likeliest, {}, bound, bound)
                        .out;
  const std::size_t original =
      *std::ranges::min_element(likeliest.begin(), last, {}, squared_distance);
  const double least = squared_distance(original);
  if (!(least < limit_) || !has_peers_[original]) return false;
  constexpr double rounding = 1e-6;
  const double far = std::max(least / (ratio_ * ratio_), rounding);
  for (std::size_t j = 0, near = 0; j < bounds.size(); ++j) {
    if (bounds[j] >= far || squared_distance(j) >= far) continue;
    if (groups_[j] != groups_[original] || ++near == largest_cluster) return false;
  }
  return true;
}

std::vector<char> NearCopyFinder::find(MatrixView<float> rows) const {
  constexpr std::size_t step = 48;
  std::vector<char> copies(rows.rows);
  if (columns_.empty()) return copies;
  const blas::SingleThreaded on_each_thread;
  tbb::parallel_for(std::size_t{0}, rows.rows, step, [&](std::size_t first) {
    const Matrix<float> some = shortened(rows.slice(first, std::min(step, rows.rows - first)));
    auto products = Matrix<float>::uninitialised(some.rows(), features_.rows);
    blas::multiply_transposed(some, short_rows_, products);
    for (std::size_t i = 0; i < some.rows(); ++i) {
      const auto norm = static_cast<float>(squared_length(some.row(i)));
      const std::span<float> bounds = products.row(i);
      for (std::size_t j = 0; j < bounds.size(); ++j)
        bounds[j] = norm + short_norms_[j] - 2 * bounds[j];
      copies[first + i] = is_copy(rows.row(first + i), bounds) ? 1 : 0;
    }
  });
  return copies;
}

}  // namespace coverset
