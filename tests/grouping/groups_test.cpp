#include <algorithm>
#include <cmath>
#include <set>

#include "base/vectors.h"
#include "conformal/reference.h"
#include "helpers/helpers.h"

namespace coverset::testing {
namespace {

using ::testing::Contains;
using Change = Remedy::Change;

void add_near_copies(World& world, Dataset& data, std::size_t row, std::size_t copies,
                     float jitter) {
  std::normal_distribution<float> normal;
  for (std::size_t n = 0; n < copies; ++n) {
    std::vector<float> copy(data.rows.values.row(row).begin(), data.rows.values.row(row).end());
    for (float& value : copy) value += jitter * normal(world.random);
    append_row(data.rows, copy, std::string(data.rows.labels[row]));
    data.rows.groups.emplace_back();
  }
}

/// The rule for near-copies, from the whole matrix of distances.
std::size_t twin_group_count(const Matrix<float>& values) {
  const auto unit = unit_rows<double>(values);
  const std::size_t n = unit.rows();
  Matrix<double> distance(n, n);
  std::vector<double> pairs;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      double squared = 0;
      for (std::size_t k = 0; k < unit.cols(); ++k) squared += std::pow(unit(i, k) - unit(j, k), 2);
      pairs.push_back(distance(i, j) = std::sqrt(squared));
    }
  }
  std::ranges::sort(pairs);
  std::vector<std::size_t> component(n);
  for (std::size_t i = 0; i < n; ++i) {
    component[i] = i;
    for (std::size_t j = 0; j < i; ++j) {
      if (distance(i, j) >= 0.2 * pairs[pairs.size() / 2]) continue;
      std::replace(component.data(), &component[i], std::size_t{component[j]}, i);
    }
  }
  std::size_t groups = 0;
  for (const std::size_t name : std::set(component.begin(), component.end())) {
    const auto size = static_cast<std::size_t>(std::ranges::count(component, name));
    groups += size > 8 ? size : 1;
  }
  return groups;
}

TEST(Groups, NearCopiesAreJoinedAsByTheWholeMatrixOfDistances) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    World world({}, seed);
    Dataset support = world.balanced(seed == 0 ? 200 : 100);
    for (std::size_t row = 0; row < 12; ++row) {
      add_near_copies(world, support, row, 1 + world.random() % 12, row % 2 == 0 ? 0.02F : 0.12F);
    }
    const std::size_t expected = twin_group_count(support.rows.values);
    ASSERT_LT(expected, support.rows.size());
    EXPECT_EQ(fit(support, {.solver = Solver::zero_shot}).summary().groups, expected);
  }
}

TEST(Groups, CleanRowsAreLeftAlone) {
  const Summary summary = fit(World({}, 1).balanced(50)).summary();
  EXPECT_EQ(summary.groups, 150);
  EXPECT_EQ(summary.joined_rows + summary.crowded_rows, 0);
}

TEST(Groups, ExactCopiesChangeNoPValueOfSsText) {
  World world({}, 2);
  const Dataset support = world.balanced(10);
  const Dataset test = world.balanced(10);
  for (const Guarantee guarantee : {Guarantee::per_class, Guarantee::marginal}) {
    const FitOptions options{.solver = Solver::ss_text, .guarantee = guarantee};
    const Predictor copied = fit(repeated(support, 12), options);
    EXPECT_EQ(copied.predict(test).p_values, fit(support, options).predict(test).p_values);
    EXPECT_THAT(
        describe_rows(copied.summary()),
        AllOf(Contains(HasSubstr("360 rows are duplicates")), Contains(HasSubstr("30 of 360"))));
  }
}

TEST(Groups, ALargeClusterIsReportedAndOnlyItsExactCopiesAreJoined) {
  World world({}, 3);
  Dataset support = world.balanced(20);
  add_near_copies(world, support, 0, 10, 0.02F);
  add_near_copies(world, support, 0, 2, 0);
  const Summary summary = fit(support).summary();
  EXPECT_EQ(summary.groups, 70);
  EXPECT_EQ(summary.joined_rows, 3);
  EXPECT_THAT(describe_rows(summary), Contains(HasSubstr("10 rows lie in tight clusters")));
}

TEST(Groups, ACopyJoinsTwoNamedGroupsEvenWhenGroupsAreIgnored) {
  World world({}, 4);
  Dataset support = world.balanced(5, 2);
  std::ranges::copy(support.rows.values.row(0), support.rows.values.row(29).begin());
  EXPECT_EQ(fit(support).summary().groups, 14);
  EXPECT_EQ(fit(support, {.ignore_groups = true}).summary().groups, 29);
}

TEST(Groups, OneGroupIsRefusedHoweverItIsSpelt) {
  Dataset support = World({}, 5).balanced(5);
  support.rows.groups.assign(15, "slide");
  support.rows.groups[3] = " SLIDE";
  EXPECT_THAT(refusal([&] { fit(support); }), HasSubstr("one group"));
  EXPECT_THAT(refusal([&] { fit(support, {.count = Count::images}); }), HasSubstr("one group"));
  EXPECT_THAT(describe_cautions(fit(support, {.ignore_groups = true}).summary(), {}),
              ElementsAre(HasSubstr("ignored")));
}

TEST(Groups, AGroupWeighsOneInEachPool) {
  const RankedRows rows{.labels = {0, 1, 1, 0}, .groups = {0, 0, 0, 1}};
  EXPECT_THAT(Reference(rows, 2, Guarantee::per_class, Count::groups).sharing,
              ElementsAre(1, 2, 2, 1));
  EXPECT_THAT(Reference(rows, 2, Guarantee::marginal, Count::groups).sharing,
              ElementsAre(3, 3, 3, 1));
  EXPECT_THAT(Reference(rows, 2, Guarantee::marginal, Count::images).sharing,
              ElementsAre(1, 1, 1, 1));
}

TEST(Groups, ALargeOneIsNoLikelierToCalibrate) {
  World world({}, 9);
  Dataset support = world.stratified({1, 2});
  world.add_patient(support.rows, 0, 30);
  int calibrated = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Summary summary =
        quick_fit(support, {.procedure = Procedure::split, .seed = seed}).summary();
    calibrated += summary.ranked_rows > 30 ? 1 : 0;
  }
  EXPECT_NEAR(calibrated, 100, 3.5 * std::sqrt(50));
}

TEST(Groups, SizesWithNoSmallCommonMultipleStillWeighOneEach) {
  World world({.patient = 0.3F}, 6);
  Dataset support{world.schema, {}};
  for (const std::size_t images : {7, 11, 13, 17, 19, 23, 29, 31, 37}) {
    world.add_patient(support.rows, images % 3, images);
    support.rows.labels.back() = support.schema.classes[(images + 1) % 3];
  }
  const Prediction prediction =
      fit(support, {.guarantee = Guarantee::marginal}).predict(world.balanced(100));
  EXPECT_GE(std::ranges::min(prediction.p_values.flat()), 0.1);
  EXPECT_LE(std::ranges::max(prediction.p_values.flat()), 1);
  EXPECT_LT(std::ranges::min(prediction.p_values.flat()), 0.11);
}

TEST(Groups, ASplitKeepsEachGroupOnOneSide) {
  const Summary summary =
      fit(World({}, 7).balanced(7, 3), {.procedure = Procedure::split}).summary();
  EXPECT_EQ(summary.ranked_rows, 3 * 4 * 3);
  EXPECT_EQ(summary.stored_rows, 3 * 3 * 3);
  for (const ClassSummary& one : summary.by_class) EXPECT_EQ(one.ranked, 4);
}

TEST(Groups, TooFewOfThemBringWaysOutWhoseEstimatesHold) {
  World world({.separation = 0.5F, .patient = 0.1F}, 8);
  const Dataset support = world.balanced(5, 20);
  const Summary summary = fit(support).summary();
  EXPECT_EQ(summary.estimated_size, 3);
  EXPECT_THAT(describe_shortage(summary, 0.1).value_or(""),
              AllOf(HasSubstr("too few groups"), HasSubstr("c0 has 5 of the 9 needed")));

  const auto way = std::ranges::find(summary.remedies, Change::count_images, &Remedy::change);
  ASSERT_NE(way, summary.remedies.end());
  const Predictor approximate = fit(support, {.count = Count::images});
  const Dataset test_rows = world.balanced(100);
  DatasetSource test(test_rows);
  EXPECT_NEAR(way->size, evaluate(approximate, test, {{0.1, 0.1, 0.1}}).overall.size, 0.1);
  EXPECT_THAT(describe_guarantee(approximate.summary(), 0.1), HasSubstr("only approximately"));
  EXPECT_THAT(approximate.summary().remedies, IsEmpty());
}

}  // namespace
}  // namespace coverset::testing
