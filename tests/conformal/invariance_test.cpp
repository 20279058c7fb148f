// A row's answer depends on nothing but the row, the support and the seed.
#include <algorithm>
#include <numeric>

#include "coverset/threads.h"
#include "helpers/helpers.h"

namespace coverset::testing {
namespace {

void expect_same_row(const Prediction& a, std::size_t i, const Prediction& b, std::size_t j) {
  ASSERT_TRUE(std::ranges::equal(a.p_values.row(i), b.p_values.row(j))) << "row " << i;
  ASSERT_TRUE(std::ranges::equal(a.probabilities.row(i), b.probabilities.row(j))) << "row " << i;
  ASSERT_EQ(a.best[i], b.best[j]);
  ASSERT_THAT(a.familiarity[i], ::testing::NanSensitiveDoubleEq(b.familiarity[j]));
}

std::vector<std::size_t> shuffled(std::size_t count, World& world) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, world.random);
  return order;
}

void expect_invariant(const Predictor& predictor, const Dataset& test, World& world) {
  const PredictOptions options{.smooth = true, .seed = 3};
  const Prediction together = predictor.predict(test, options);
  const auto order = shuffled(test.rows.size(), world);
  const ThreadLimit one_thread(1);
  const Prediction reordered = predictor.predict(subset(test, order), options);
  for (std::size_t i = 0; i < order.size(); ++i) expect_same_row(together, order[i], reordered, i);
  for (const std::size_t i : std::span(order).first(3)) {
    expect_same_row(together, i, predictor.predict(subset(test, {i}), options), 0);
  }
}

TEST(Invariant, ToTheBatchThePositionAndTheThreads) {
  World world({}, 1);
  const Dataset support = world.balanced(10);
  const Dataset test = world.balanced(140);
  for (const FitOptions& options : every_method()) {
    SCOPED_TRACE(name_for(options));
    expect_invariant(fit(support, options), test, world);
  }
}

TEST(Invariant, AtShapesThatTakeSeveralBlocksOfTheProduct) {
  for (const std::size_t width : {130, 769}) {
    World world({.classes = 7, .width = width}, width);
    const Dataset support = world.balanced(width / 20);
    const Dataset test = world.balanced(30);
    for (const Solver solver : {Solver::ridge, Solver::ss_text}) {
      expect_invariant(fit(support, {.solver = solver}), test, world);
    }
  }
}

TEST(Invariant, WhereBlocksAreWeighed) {
  World world({.patient = 0.3F, .blocks = {3, 4, 2, 5, 4, 6}}, 6);
  const Dataset test = world.balanced(140);
  for (const std::size_t images : {1, 2}) {
    const Dataset support = world.balanced(10, images);
    for (const FitOptions& options : every_method()) {
      SCOPED_TRACE(name_for(options));
      if (options.solver == Solver::ridge) expect_invariant(fit(support, options), test, world);
    }
  }
}

TEST(Invariant, ToTheOrderOfTheSupport) {
  World world({.patient = 0.3F}, 2);
  const Dataset support = world.balanced(6, 2);
  const Dataset test = world.balanced(5);
  for (const FitOptions& options : every_method()) {
    SCOPED_TRACE(name_for(options));
    const Prediction expected = fit(support, options).predict(test);
    const Prediction actual = fit(subset(support, shuffled(36, world)), options).predict(test);
    for (std::size_t i = 0; i < test.rows.size(); ++i) expect_same_row(expected, i, actual, i);
  }
}

TEST(Invariant, ToTheLengthOfFeaturesFromTinyToHuge) {
  World world({}, 3);
  const Dataset support = world.balanced(10);
  const Dataset test = world.balanced(5);
  for (const float factor : {0x1p-100F, 0x1p100F}) {
    Dataset scaled_support = support;
    Dataset scaled_test = test;
    for (float& value : scaled_support.rows.values.flat()) value /= factor;
    for (float& value : scaled_test.rows.values.flat()) value *= factor;
    EXPECT_EQ(fit(scaled_support).predict(scaled_test).p_values,
              fit(support).predict(test).p_values);
  }
}

TEST(Invariant, ToStreaming) {
  World world({}, 4);
  const Predictor predictor = fit(world.balanced(10));
  const Dataset test = world.balanced(300);
  const Prediction whole = predictor.predict(test);
  DatasetSource source(test);
  std::size_t next = 0;
  predictor.predict(source, {}, [&](const Rows& rows, const Prediction& part) {
    EXPECT_EQ(rows.first, next);
    for (std::size_t i = 0; i < rows.size(); ++i) expect_same_row(whole, next++, part, i);
  });
  EXPECT_EQ(next, 900);
}

TEST(Invariant, ButNotToTheSeed) {
  World world({}, 5);
  const Dataset support = world.balanced(10);
  const Dataset test = world.balanced(5);
  EXPECT_NE(fit(support, {.score = Score::aps}).predict(test).p_values,
            fit(support, {.score = Score::aps, .seed = 1}).predict(test).p_values);
  EXPECT_NE(fit(support).predict(test, {.smooth = true}).p_values,
            fit(support).predict(test, {.smooth = true, .seed = 1}).p_values);
}

}  // namespace
}  // namespace coverset::testing
