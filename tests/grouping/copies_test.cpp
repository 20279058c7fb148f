// Copies that lie too far from their originals for any radius to find them.
#include <fmt/format.h>

#include "base/vectors.h"
#include "grouping/spanning_tree.h"
#include "helpers/simulation.h"

namespace coverset::testing {
namespace {

constexpr WorldShape shape{.width = 96, .separation = 0.12F, .prototypes = false};

/// Each lies at about 0.45 of the usual distance from its original, as a mirror image does.
void add_copies(World& world, Dataset& data, std::size_t originals, std::size_t each) {
  std::normal_distribution<float> normal(0, 0.38F / (each > 1 ? std::sqrt(2.0F) : 1));
  for (std::size_t k = 0; k < originals * each; ++k) {
    const auto original = data.rows.values.row(k % originals);
    std::vector<float> copy(original.begin(), original.end());
    for (float& value : copy) value += normal(world.random);
    append_row(data.rows, copy, "c0");
    data.rows.groups.emplace_back();
  }
}

TEST(Copies, AClassThatIsToppedUpWithThemIsStillCovered) {
  for (const std::size_t each : {1, 3, 11}) {
    expect_covers(simulate(
        shape,
        [&](World& world) {
          Dataset support = world.stratified({12, 24, 24});
          add_copies(world, support, 12, each);
          const Predictor predictor = quick_fit(support, {});
          EXPECT_NEAR(predictor.summary().by_class[0].groups, 11, 1);
          return coverage_of(predictor, world.stratified({40}));
        },
        120));
  }
}

TEST(Copies, CleanClassesAreLeftAloneInFewDimensionsOrMany) {
  for (const std::size_t width : {4, 5, 24, 96}) {
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const Dataset support = World({.width = width, .common = 3}, seed).balanced(15);
      // In so few dimensions, a few rows are near-copies by chance.
      EXPECT_GE(quick_fit(support, {}).summary().groups, width < 24 ? 30 : 45)
          << width << " " << seed;
    }
  }
}

TEST(Copies, AClassOfAFewKindsOfImageIsLeftAloneAndAFewBurstsAreNot) {
  World world({.classes = 6, .width = 96, .separation = 1.5F, .prototypes = false}, 1);
  Dataset support = world.balanced(12);
  support.schema.classes.clear();
  for (std::size_t i = 0; i < 72; ++i) support.rows.labels[i] = i < 36 ? "a" : "b";
  EXPECT_EQ(quick_fit(support, {}).summary().groups, 72);
  for (std::size_t i = 0; i < 72; ++i) support.rows.labels[i] = i % 2 == 0 ? "a" : "b";
  EXPECT_EQ(quick_fit(support, {}).summary().groups, 72);

  World usual(shape, 2);
  Dataset bursts = usual.stratified({3, 24, 24});
  add_copies(usual, bursts, 3, 9);
  EXPECT_EQ(quick_fit(bursts, {}).summary().by_class[0].groups, 3);
}

TEST(Copies, ASitesImagesAreNotTakenForThem) {
  World world(shape, 1);
  Dataset support = world.balanced(30);
  for (std::size_t i = 0; i < 30; ++i) support.rows.values(i, i % 5) += 14;
  EXPECT_EQ(quick_fit(support, {}).summary().groups, 65);
  for (std::size_t i = 0; i < 90; ++i) support.rows.sources.push_back(fmt::format("s{}", i % 5));
  EXPECT_EQ(quick_fit(support, {}).summary().groups, 90);
}

TEST(Copies, ThoseThatPixelsShowedAreJoinedAndCounted) {
  Dataset support = World({}, 2).balanced(10);
  support.rows.copy_of.resize(30);
  support.rows.copy_of[3] = support.rows.copy_of[17] = "a.png";
  const Summary summary = fit(support, {.ignore_groups = true}).summary();
  EXPECT_EQ(summary.groups, 29);
  EXPECT_EQ(summary.joined_rows, 2);
}

TEST(Copies, TheTreeFromBlocksIsThatOfAllPairs) {
  std::mt19937 random(3);
  std::normal_distribution<float> normal;
  Matrix<float> rows(2200, 6);
  for (float& value : rows.flat()) value = normal(random);
  const Matrix<double> unit = unit_rows<double>(rows);
  std::vector<double> nearest(rows.rows(), HUGE_VAL);
  std::vector<std::size_t> outside = every_index(rows.rows());
  std::vector<double> lengths;
  for (std::size_t last = 0; std::erase(outside, last), !outside.empty();) {
    for (const std::size_t i : outside) {
      const double dot = std::inner_product(&unit(i, 0), &unit(i, 0) + 6, &unit(last, 0), 0.0);
      nearest[i] = std::min(nearest[i], std::sqrt(2 - 2 * dot));
    }
    last = std::ranges::min(outside, {}, [&](std::size_t i) { return nearest[i]; });
    lengths.push_back(nearest[last]);
  }
  std::ranges::sort(lengths);
  std::vector<double> found;
  for (const Edge& edge : spanning_tree({rows, every_index(rows.rows())}, true))
    found.push_back(edge.length);
  EXPECT_THAT(found, ::testing::Pointwise(::testing::DoubleNear(1e-4), lengths));
}

}  // namespace
}  // namespace coverset::testing
