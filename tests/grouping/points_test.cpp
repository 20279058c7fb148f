#include <gmock/gmock.h>

#include <random>

#include "base/disjoint_sets.h"
#include "base/vectors.h"
#include "grouping/near_copies.h"
#include "grouping/points.h"

namespace coverset::testing {
namespace {

/// Rows about a few centres, where `spread` is that within a cluster.
Matrix<float> clustered_rows(std::size_t count, std::size_t width, float spread) {
  std::mt19937 random(count);
  std::normal_distribution<float> normal;
  Matrix<float> centres(5, width);
  for (float& value : centres.flat()) value = normal(random);
  Matrix<float> rows(count, width);
  for (std::size_t k = 0; float& value : rows.flat()) {
    value = centres(k / width % centres.rows(), k % width) + spread * normal(random);
    ++k;
  }
  return rows;
}

Matrix<double> twin_squared_distances(const Matrix<float>& rows) {
  const Matrix<double> unit = unit_rows<double>(rows);
  Matrix<double> squared(rows.rows(), rows.rows());
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const double dot =
          std::inner_product(unit.row(i).begin(), unit.row(i).end(), &unit(j, 0), 0.0);
      squared(i, j) = squared(j, i) = 2 - 2 * dot;
    }
  }
  return squared;
}

double twin_median(const Matrix<double>& squared) {
  std::vector<double> all;
  for (std::size_t i = 0; i < squared.rows(); ++i)
    std::ranges::copy(squared.row(i).first(i), std::back_inserter(all));
  std::ranges::sort(all);
  return all[all.size() / 2];
}

TEST(Points, DistancesAndTheirMedianAreTheTwins) {
  for (const auto& [count, width] : {std::pair(2, 3), {5, 300}, {65, 17}, {600, 40}}) {
    const Matrix<float> rows = clustered_rows(count, width, 1);
    const Matrix<double> expected = twin_squared_distances(rows);
    const Points points(rows, every_index(count));
    EXPECT_NEAR(points.median_squared_distance(), twin_median(expected), 2e-6);
    std::vector<std::size_t> chosen = every_index(count);
    std::erase_if(chosen, [](std::size_t i) { return i % 11 == 3; });
    const Matrix<float> squared = points.squared_distances(chosen);
    for (std::size_t a = 0; a < chosen.size(); ++a) {
      for (std::size_t b = 0; b < chosen.size(); ++b)
        ASSERT_NEAR(squared(a, b), expected(chosen[a], chosen[b]), 1e-5) << count;
    }
  }
}

// In tight clusters, a few columns rule out few pairs, and the rest are measured together.
TEST(Points, NearCopiesAreThoseOfEveryPairInEveryColumn) {
  constexpr std::size_t count = 700;
  constexpr std::size_t copies = 200;
  for (const float spread : {2.0F, 0.3F}) {
    Matrix<float> rows = clustered_rows(count, 256, spread);
    for (std::size_t k = 0; k < copies; ++k) {
      const float share = static_cast<float>(k) / copies;
      const auto copy = rows.row(count - copies + k);
      std::ranges::transform(copy, rows.row(2 * k), copy.begin(),
                             [&](float own, float other) { return std::lerp(other, own, share); });
    }
    const Matrix<double> squared = twin_squared_distances(rows);
    const double limit = 0.04 * twin_median(squared);
    DisjointSets expected(count);
    std::size_t joined = 0;
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < i; ++j)
        joined += squared(i, j) < limit && expected.join(i, j) ? 1 : 0;
    }
    ASSERT_THAT(joined, ::testing::AllOf(::testing::Gt(20), ::testing::Lt(copies)));
    const auto found = near_copy_clusters(rows, every_index(count), true);
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < i; ++j)
        ASSERT_EQ(found[i] == found[j], expected.root(i) == expected.root(j)) << i << ' ' << j;
    }
  }
}

}  // namespace
}  // namespace coverset::testing
