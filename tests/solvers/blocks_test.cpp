// `ridge` with a weight for each block. components_test.cpp and findings_test.cpp hold it to its
// twin for repeated groups, rows that only train, and findings.
#include "base/vectors.h"
#include "helpers/exactness.h"
#include "helpers/simulation.h"
#include "helpers/twin.h"

namespace coverset::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

/// Two classes, and 20 blocks of 8 standard normal numbers, of which only the first tells them
/// apart. Weights that have not seen the new row fit the support's noise.
Dataset hostile_rows(std::size_t each, std::mt19937_64& random) {
  Dataset data{{.width = 160, .classes = {"a", "b"}, .blocks = std::vector<std::size_t>(20, 8)}};
  std::normal_distribution<float> normal;
  std::vector<float> row(data.schema.width);
  for (std::size_t i = 0; i < 2 * each; ++i) {
    for (std::size_t k = 0; k < row.size(); ++k)
      row[k] = normal(random) + (k < 8 && i >= each ? 0.7F : 0);
    append_row(data.rows, row, data.schema.classes[i / each]);
  }
  return data;
}

double twins_p_value(const Dataset& support, std::span<const float> row, std::size_t label,
                     BlockWeights weights) {
  const FitOptions options{.solver = Solver::ridge};
  return twin_p_value(refit(support, row, label, options, weights), support, row, label, options,
                      1e-3);
}

Dataset with_first_block_times(float factor, Dataset data) {
  for (std::size_t i = 0; i < data.rows.size(); ++i) {
    for (float& value : data.rows.values.row(i).first(data.schema.blocks[0])) value *= factor;
  }
  return data;
}

TEST(Blocks, PValuesAreThoseOfRefittingEveryBlockAndTheWeights) {
  expect_exact({.blocks = {16, 8}}, {.solver = Solver::ridge});
  expect_exact({.classes = 4, .width = 40, .prototypes = false, .blocks = {8, 8, 8, 8, 8}},
               {.solver = Solver::ridge});
  expect_exact({.classes = 2, .width = 60, .blocks = std::vector<std::size_t>(12, 5)},
               {.solver = Solver::ridge}, {Score::lac, Score::aps});
}

TEST(Blocks, SoAreTheyBySource) {
  World world({.blocks = {9, 7, 8}}, 1);
  const Dataset support = world.sites({12, 9});
  expect_exact(support, world.sites({4, 4}), {.solver = Solver::ridge}, {Score::lac, Score::raps});
}

TEST(Blocks, AnOutcomesPValuesAreThoseOfAFitOnOutcomes) {
  World world({.prototypes = false, .blocks = {8, 8, 8}}, 2);
  const Dataset support = world.balanced(6);
  const Dataset test = world.balanced(4);
  const std::vector<std::string>& names = world.schema.classes;
  Dataset merged = support;
  std::ranges::replace(merged.rows.labels, names[2], names[1]);
  merged.schema.classes.pop_back();
  const Prediction found = fit(support, {.outcomes = {{"first", {names[0]}}}}).predict(test);
  const FitOptions options{.solver = Solver::ridge};
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto row = test.rows.values.row(i);
    for (std::size_t c = 0; c < 3; ++c) {
      // Each class's rows are ranked apart, under the fit on outcomes.
      const std::size_t outcome = std::min<std::size_t>(c, 1);
      Refit twin = refit(merged, row, outcome, options);
      const std::vector<std::size_t> own{6 * c,     6 * c + 1, 6 * c + 2,
                                         6 * c + 3, 6 * c + 4, 6 * c + 5};
      const Logits last = twin.logits.back();
      twin.logits = pick(twin.logits, own);
      twin.logits.push_back(last);
      EXPECT_NEAR(found.class_p_values(i, c),
                  twin_p_value(twin, subset(merged, own), row, outcome, options, 1e-3), rounding);
    }
  }
}

TEST(Blocks, CoverWhereWeightsFromTheSupportAloneDoNot) {
  constexpr int trials = 600;
  for (const Procedure procedure : every<Procedure>()) {
    const auto by_the_product = [&](World& world) {
      const Dataset support = hostile_rows(procedure == Procedure::full ? 9 : 18, world.random);
      return coverage_of(quick_fit(support, {.procedure = procedure}),
                         hostile_rows(50, world.random));
    };
    const Estimate coverage = simulate({}, by_the_product, trials);
    RecordProperty(std::string(name_of(procedure)), std::to_string(coverage.mean));
    expect_exactly(coverage);
  }
  const auto by_the_wrong_rule = [](World& world) {
    const Dataset test = hostile_rows(1, world.random);
    return kept(twins_p_value(hostile_rows(9, world.random), test.rows.values.row(0), 0,
                              BlockWeights::from_support),
                0.1);
  };
  const Estimate coverage = simulate({}, by_the_wrong_rule, trials);
  RecordProperty("from_support", std::to_string(coverage.mean));
  expect_falls_short(coverage);
}

TEST(Blocks, EveryRowIsTreatedAlikeWhichAWarmStartWouldBreak) {
  std::mt19937_64 random(3);
  std::size_t warm_faults = 0;
  for (int trial = 0; trial < 12; ++trial) {
    const Dataset all = hostile_rows(10, random);
    for (std::size_t i = 0; i < 10; ++i) {
      const Dataset support = without(all, i);
      const auto row = all.rows.values.row(i);
      const double right = twins_p_value(support, row, 0, BlockWeights::from_all_rows);
      EXPECT_NEAR(quick_fit(support, {}).predict(subset(all, {i})).p_values(0, 0), right, rounding);
      warm_faults +=
          twins_p_value(support, row, 0, BlockWeights::started_at_support) != right ? 1 : 0;
    }
  }
  EXPECT_GT(warm_faults, 0) << "the test could not tell a warm start from the right rule";
}

TEST(Blocks, ABlocksScaleChangesNoSet) {
  World world({.blocks = {6, 18}}, 4);
  const Dataset support = world.balanced(12);
  const Dataset test = world.balanced(8);
  for (const Solver solver : {Solver::ridge, Solver::landmark_ridge}) {
    const FitOptions options{.solver = solver};
    const Predictor predictor = fit(support, options);
    EXPECT_EQ(predictor.predict(with_first_block_times(1024, test)).p_values,
              predictor.predict(test).p_values);
  }
  EXPECT_THAT(fit(with_first_block_times(1024, support)).predict(test).p_values.flat(),
              Pointwise(DoubleNear(rounding), fit(support).predict(test).p_values.flat()));
}

TEST(Blocks, NoiseGetsLittleWeightAndDoesNotFlatterTheEstimate) {
  std::mt19937_64 random(5);
  const std::vector<double> weights = fit(hostile_rows(100, random)).summary().block_weights[0];
  EXPECT_GT(weights[0], 2 * std::ranges::max(std::span(weights).subspan(1)));
  const Estimate flattery = simulate({}, [](World& world) {
    const Predictor predictor = fit(hostile_rows(19, world.random));
    const Dataset test = hostile_rows(50, world.random);
    const std::vector<std::int32_t> best = predictor.predict(test).best;
    const auto right = std::count(best.begin(), best.begin() + 50, 0) +
                       std::count(best.begin() + 50, best.end(), 1);
    return predictor.summary().left_out_accuracy - static_cast<double>(right) / 100;
  });
  EXPECT_LT(flattery.mean - flattery.margin, 0.02);
}

TEST(Blocks, TooManyAreJoinedAtEqualWeight) {
  World world({.classes = 40, .width = 400, .blocks = std::vector<std::size_t>(100, 4)}, 6);
  const Dataset support = world.balanced(3);
  const Dataset test = world.balanced(1);
  const Predictor predictor = fit(with_first_block_times(64, support));
  ASSERT_FALSE(predictor.summary().weighs_blocks);
  EXPECT_THAT(describe_weights(predictor.summary()), ElementsAre(HasSubstr("equal weights")));
  const auto as_one = [](Dataset data) {
    data.rows.values = unit_rows<float>(data.rows.values, std::exchange(data.schema.blocks, {}));
    return data;
  };
  const Prediction expected = fit(as_one(support)).predict(as_one(test));
  const Prediction found = predictor.predict(test);
  EXPECT_EQ(found.best, expected.best);
  EXPECT_THAT(found.probabilities.flat(),
              Pointwise(::testing::FloatNear(1e-4F), expected.probabilities.flat()));
  EXPECT_THAT(found.p_values.flat(), Pointwise(DoubleNear(rounding), expected.p_values.flat()));
}

TEST(Blocks, AreSavedWithTheirWeights) {
  const TemporaryFolder folder;
  World world({.patient = 0.3F, .blocks = {8, 16}}, 7);
  const Dataset test = world.balanced(4);
  for (const Procedure procedure : every<Procedure>()) {
    const Predictor predictor = fit(world.balanced(10, 2), {.procedure = procedure});
    predictor.save(folder.path / "m.cset");
    const Predictor loaded = Predictor::load(folder.path / "m.cset");
    EXPECT_EQ(loaded.summary().block_weights, predictor.summary().block_weights);
    EXPECT_EQ(loaded.predict(test).p_values, predictor.predict(test).p_values);
  }
}

TEST(Blocks, BadOnesAreRefusedByTheirNumber) {
  World world({.blocks = {8, 16}}, 8);
  Dataset data = world.balanced(10);
  const Predictor predictor = fit(data);
  const auto with = [&](std::vector<std::size_t> blocks) {
    Dataset other = data;
    other.schema.blocks = std::move(blocks);
    return other;
  };
  EXPECT_THAT(refusal([&] { fit(with({8, 17})); }), HasSubstr("block 2 has width 17 where 16"));
  EXPECT_THAT(refusal([&] { fit(with({8, 8})); }), HasSubstr("8 columns are left after block 2"));
  EXPECT_THAT(refusal([&] { fit(with({0, 24})); }),
              HasSubstr("block 1 of its `blocks` has width 0"));
  EXPECT_THAT(
      refusal([&] { predictor.predict(with({16, 8})); }),
      HasSubstr("2 blocks of widths 16, 8, and the predictor has 2 blocks of widths 8, 16"));
  std::ranges::fill(data.rows.values.row(3).subspan(8), 0);
  const auto names_the_block = AllOf(HasSubstr("row 3"), HasSubstr("block 2 (columns 8 to 23"));
  EXPECT_THAT(refusal([&] { fit(data); }), names_the_block);
  EXPECT_THAT(refusal([&] { predictor.predict(data.rows.values); }), names_the_block);
}

}  // namespace
}  // namespace coverset::testing
