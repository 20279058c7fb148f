// The one-column kernels against the twin that refits, on every Highway target.
#include <hwy/targets.h>

#include <algorithm>

#include "helpers/exactness.h"
#include "helpers/twin.h"
#include "scores/score.h"

namespace coverset::testing {
namespace {

TEST(Exact, RunsOnTheBaselineTargetAndOnTheBestOne) {
  EXPECT_EQ(kernels::targets().back(), HWY_STATIC_TARGET);
  const bool has_avx2 = (hwy::SupportedTargets() & HWY_AVX2) != 0;
  EXPECT_EQ(std::ranges::count(kernels::targets(), HWY_AVX2), has_avx2 ? 1 : 0);
}

TEST(Exact, Ridge) { expect_exact({.classes = 4, .width = 37}, {.solver = Solver::ridge}); }

TEST(Exact, RidgeWithoutPrototypes) {
  expect_exact({.classes = 5, .prototypes = false}, {.solver = Solver::ridge});
}

TEST(Exact, RidgeOnNearlyParallelFeatures) {
  expect_exact({.width = 64, .common = 30, .prototypes = false}, {.solver = Solver::ridge});
}

TEST(Exact, SsText) { expect_exact({.classes = 4, .width = 37}, {.solver = Solver::ss_text}); }

TEST(Exact, SsTextVisualWeights) {
  for (const double weight : {0.0, 0.05, 100.0}) {
    expect_exact({}, {.solver = Solver::ss_text, .visual_weight = weight});
  }
}

TEST(Exact, ZeroShot) { expect_exact({.classes = 6}, {.solver = Solver::zero_shot}); }

TEST(Exact, TwoClasses) {
  for (const Solver solver : {Solver::ridge, Solver::ss_text, Solver::zero_shot}) {
    expect_exact({.classes = 2}, {.solver = solver});
  }
}

TEST(Exact, DeterministicScores) {
  for (const Solver solver : {Solver::ridge, Solver::ss_text}) {
    expect_exact({.classes = 4}, {.solver = solver, .score = Score::aps, .randomised = false},
                 {Score::aps, Score::raps, Score::saps, Score::top_k});
  }
}

TEST(Exact, LogOddsFarBeyondWhatAFloatCanExponentiate) {
  expect_exact({.common = 0, .separation = 1, .noise = 0.4F, .logit_scale = 200},
               {.solver = Solver::ss_text}, {Score::lac});
}

TEST(Exact, RidgesPointPredictionAndFamiliarityUseEveryRowOfAGroup) {
  World world({.patient = 0.4F}, 2);
  Dataset support = world.balanced(2);
  for (const std::size_t images : {2, 3, 7, 2, 6})
    world.add_patient(support.rows, images % 3, images);
  support.rows.labels[12] = "c2";
  support.rows.labels[13] = "c0";
  expect_exact(support, world.balanced(3), {.solver = Solver::ridge}, {});
}

TEST(Exact, RidgeAtAndBesideASupportRow) {
  World world({}, 3);
  const Dataset support = world.balanced(7);
  Dataset test = subset(support, {0, 5, 9, 14, 20, 3});
  for (std::size_t i = 1; i < test.rows.size(); ++i) {
    test.rows.values(i, 0) += std::pow(10.0F, -static_cast<float>(i));
  }
  expect_exact(support, test, {.solver = Solver::ridge}, {Score::lac});
}

TEST(Exact, SsTextOppositeAClassWeight) {
  World world({}, 4);
  const Dataset support = world.stratified({6, 6, 0});
  Dataset test = world.stratified({3});
  for (std::size_t i = 0; i < test.rows.size(); ++i) {
    for (std::size_t k = 0; k < test.schema.width; ++k) {
      test.rows.values(i, k) = 0.002F * test.rows.values(i, k) - support.schema.prototypes(2, k);
    }
  }
  expect_exact(support, test, {.solver = Solver::ss_text}, {Score::lac});
}

TEST(Exact, RandomShapes) {
  std::mt19937 random(5);
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    World world({.classes = 2 + random() % 18, .width = 16 + random() % 60}, seed);
    const std::size_t classes = world.schema.classes.size();
    const Dataset support = world.balanced(1 + 12 / classes);
    expect_exact(support, world.sample(2, std::vector<double>(classes, 1)),
                 {.solver = seed % 2 == 0 ? Solver::ridge : Solver::ss_text},
                 {static_cast<Score>(seed / 2)});
  }
}

TEST(Exact, ScoresAreTheTextbookOnesInAnotherScale) {
  std::mt19937 random(6);
  std::normal_distribution<double> normal(0, 3);
  for (int trial = 0; trial < 200; ++trial) {
    Logits logits(2 + trial % 7);
    for (double& logit : logits) logit = normal(random);
    const double draw = std::generate_canonical<double, 53>(random);
    for (const Score score : every<Score>()) {
      std::vector<Nonconformity> scores(logits.size());
      rule_for(score).score(logits, draw, scores);
      for (std::size_t y = 0; y < logits.size(); ++y) {
        const double value = scores[y].value;
        const std::array plain{1 / (1 + std::exp(-value)), 1 + value, 1 + value, value, value,
                               std::tanh(value / 2),       1 + value};
        EXPECT_NEAR(plain.at(static_cast<std::size_t>(score)),
                    textbook_score(logits, y, score, draw), 1e-9);
      }
    }
  }
}

TEST(Exact, HoldingEachRowOutGivesEveryRankOnce) {
  // No two of these rows' scores are within the tie tolerance, where they would share a rank.
  World world({.separation = 0.25F, .logit_scale = 30}, 12);
  const Dataset all = world.balanced(7);
  for (const FitOptions& options : every_method()) {
    if (options.procedure != Procedure::split) expect_every_rank_once(all, options);
  }
}

TEST(Exact, SplitRanksAmongTheCalibrationRowsOfAFitThatNeverSawThem) {
  World world({.logit_scale = 10}, 8);
  const Dataset training = world.balanced(5);
  const Dataset calibration = world.balanced(6);
  const Dataset test = world.balanced(4);
  for (std::size_t turn = 0; const Solver solver : every<Solver>()) {
    if (solver == Solver::zero_shot || solver == Solver::ensemble ||
        solver == Solver::landmark_ridge)
      continue;
    const FitOptions options{.solver = solver,
                             .procedure = Procedure::split,
                             .score = static_cast<Score>(turn++ % (names_of<Score>.size() - 1)),
                             .guarantee = Guarantee::marginal};
    SCOPED_TRACE(name_for(options));
    // With balanced classes, the point logits are the plain ones of the training rows' fit.
    const auto logits = [&](const Dataset& data, std::size_t i) {
      return refit(training, data.rows.values.row(i), 0, options).point_logits;
    };
    Refit fixed;
    for (std::size_t i = 0; i < calibration.rows.size(); ++i)
      fixed.logits.push_back(logits(calibration, i));
    fixed.logits.emplace_back();
    const Prediction prediction = fit_split(training, calibration.rows, options).predict(test);
    for (std::size_t i = 0; i < test.rows.size(); ++i) {
      fixed.logits.back() = logits(test, i);
      for (std::size_t y = 0; y < 3; ++y) {
        EXPECT_NEAR(prediction.p_values(i, y),
                    twin_p_value(fixed, calibration, test.rows.values.row(i), y, options, 1e-4),
                    rounding);
      }
    }
  }
}

}  // namespace
}  // namespace coverset::testing
