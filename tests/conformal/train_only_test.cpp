// Rows that only train. components_test.cpp holds their p-values to a twin that refits.
#include <numeric>

#include "helpers/simulation.h"

namespace coverset::testing {
namespace {

/// Much easier than the world's own rows, so sets that they calibrate are too small.
Dataset easy_rows(World& world, std::size_t each) {
  Dataset rows = world.balanced(each);
  const Dataset more = world.balanced(each);
  const Dataset most = world.balanced(each);
  for (std::size_t k = 0; float& value : rows.rows.values.flat()) {
    value = (value + more.rows.values.flat()[k] + most.rows.values.flat()[k]) / 3;
    ++k;
  }
  return rows;
}

TEST(TrainOnly, KeepsTheCoverageThatSuchRowsWouldBreak) {
  const auto coverage = [](const auto& fitted) {
    return simulate({.prototypes = false}, [&](World& world) {
      return coverage_of(fitted(world.balanced(9), easy_rows(world, 15)), world.balanced(20));
    });
  };
  for (const Procedure procedure : every<Procedure>()) {
    expect_exactly(coverage([&](const Dataset& own, const Dataset& others) {
      return fit_with_train_only(own, others, {.procedure = procedure});
    }));
  }
  expect_falls_short(coverage(
      [](const Dataset& own, const Dataset& others) { return fit(join_datasets({own, others})); }));
}

TEST(TrainOnly, AnOutcomesPValuesAreThoseOfAFitOnOutcomes) {
  World world({.prototypes = false}, 1);
  const Dataset support = world.balanced(6);
  const Dataset others = world.stratified({2, 5, 3});
  const Dataset test = world.balanced(2);
  const std::vector<std::string>& names = world.schema.classes;
  const auto merged = [&](Dataset rows) {
    std::ranges::replace(rows.rows.labels, names[2], names[1]);
    rows.schema.classes.pop_back();
    return rows;
  };
  for (const Solver solver : {Solver::ridge, Solver::simpleshot}) {
    const FitOptions options{
        .solver = solver, .outcomes = {{"first", {names[0]}}}, .as_one = {"other"}};
    EXPECT_THAT(fit_with_train_only(support, others, options).predict(test).p_values.flat(),
                ::testing::Pointwise(
                    ::testing::DoubleNear(1e-6),
                    fit_with_train_only(merged(support), merged(others), {.solver = solver})
                        .predict(test.rows.values)
                        .p_values.flat()));
  }
}

TEST(TrainOnly, AFindingIsAnsweredAsItsOwnTwoClassesWouldBe) {
  World world({.prototypes = false}, 2);
  Dataset support = world.balanced(6);
  Dataset others = world.balanced(4);
  const Dataset test = world.balanced(2);
  const auto with_labels = [&](Dataset rows, const std::array<std::string, 3>& labels) {
    for (std::size_t c = 0; c < 3; ++c)
      std::ranges::replace(rows.rows.labels, world.schema.classes[c], labels.at(c));
    rows.schema.classes.clear();
    return rows;
  };
  const Prediction findings = fit_with_train_only(with_labels(support, {"a|b", "b", "(none)"}),
                                                  with_labels(others, {"a", "a?|b", "(none)"}))
                                  .predict(test.rows.values);
  others = subset(others, {0, 1, 2, 3, 8, 9, 10, 11});
  const Prediction classes = fit_with_train_only(with_labels(support, {"a", "no", "no"}),
                                                 with_labels(others, {"a", "no", "no"}))
                                 .predict(test.rows.values);
  for (std::size_t i = 0; i < test.rows.size(); ++i)
    EXPECT_NEAR(findings.p_values(i, 0), classes.p_values(i, 0), 1e-6);
}

TEST(TrainOnly, APatientOrCopyInBothOnlyCalibrates) {
  World world({}, 3);
  const Dataset support = world.balanced(9, 2);
  const Dataset clean = world.balanced(5, 2);
  Dataset others = join_datasets({clean, world.stratified({1, 0, 0}, 2), subset(support, {20})});
  others.rows.groups[30] = others.rows.groups[31] = support.rows.groups[0];
  others.rows.groups[32] = "another name";
  const Predictor predictor = fit_with_train_only(support, others);
  EXPECT_EQ(predictor.summary().rows, 54);
  EXPECT_EQ(predictor.summary().train_only_rows, 30);
  EXPECT_EQ(predictor.summary().shared_rows, 3);
  const Dataset test = world.balanced(3);
  EXPECT_THAT(predictor.predict(test).p_values.flat(),
              ::testing::ElementsAreArray(
                  fit_with_train_only(support, clean).predict(test).p_values.flat()));
  EXPECT_TRUE(predictor.in_support_group(clean.rows.groups[0]));
  EXPECT_EQ(
      fit_with_train_only(support, others, {.independent_groups = true}).summary().shared_rows, 1);
}

TEST(TrainOnly, OnlyTheSupportSetIsFamiliar) {
  World world({}, 4);
  const Predictor predictor = fit_with_train_only(world.balanced(5), world.balanced(30));
  const Prediction answers = predictor.predict(world.balanced(100));
  for (const double familiarity : answers.familiarity)
    EXPECT_NEAR(16 * familiarity, std::round(16 * familiarity), 1e-9);
  EXPECT_NEAR(std::reduce(answers.familiarity.begin(), answers.familiarity.end()) / 300, 0.53,
              0.25);
}

TEST(TrainOnly, SurvivesItsFileUnderEveryMethod) {
  World world({}, 5);
  const Dataset support = world.balanced(6, 2);
  const Dataset others = world.balanced(8);
  const Dataset test = world.balanced(2);
  const TemporaryFolder folder;
  for (FitOptions options : every_method()) {
    if (options.solver == Solver::zero_shot) continue;
    SCOPED_TRACE(name_for(options));
    options.outcomes = {{"first", {world.schema.classes[0]}}};
    const Predictor predictor = fit_with_train_only(support, others, options);
    predictor.save(folder.path / "saved.cset");
    const Predictor loaded = Predictor::load(folder.path / "saved.cset");
    EXPECT_EQ(loaded.summary().train_only_rows, 24);
    EXPECT_THAT(loaded.predict(test).p_values.flat(),
                ::testing::ElementsAreArray(predictor.predict(test).p_values.flat()));
  }
}

TEST(TrainOnly, UnderSplitConformalTheWholeSupportCalibratesIfTheyAreEnough) {
  World world({}, 6);
  const auto ranked = [&](const std::vector<std::size_t>& counts) {
    return fit_with_train_only(world.balanced(10), world.stratified(counts),
                               {.procedure = Procedure::split})
        .summary()
        .ranked_rows;
  };
  EXPECT_EQ(ranked({5, 5, 5}), 30);
  EXPECT_EQ(ranked({5, 5, 4}), 15);
  EXPECT_EQ(ranked({20, 20, 0}), 15);
  EXPECT_THAT(refusal<OptionError>([&] {
                fit_with_train_only(world.balanced(9), world.balanced(9),
                                    {.solver = Solver::zero_shot});
              }),
              HasSubstr("nothing to train"));
}

}  // namespace
}  // namespace coverset::testing
