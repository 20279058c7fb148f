// The one-column kernels against the twin that refits, on every Highway target.
#include <hwy/targets.h>

#include <algorithm>

#include "core/helpers.h"
#include "core/twin.h"
#include "data/draws.h"
#include "data/vectors.h"
#include "scores/score.h"

namespace coverset::testing {
namespace {

constexpr double tie_tolerance = 1e-3;
constexpr double rounding = 1e-9;

template <class Check>
void on_every_target(const Check& check) {
  for (const std::int64_t target : kernels::targets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

/// For each row and candidate.
using Refits = std::vector<std::vector<Refit>>;

Refits refit_all(const Dataset& support, const Dataset& test, const FitOptions& options) {
  Refits refits(test.rows.size());
  for (std::size_t i = 0; i < refits.size(); ++i) {
    for (std::size_t y = 0; y < support.schema.classes.size(); ++y) {
      refits[i].push_back(refit(support, test.rows.values.row(i), y, options));
    }
  }
  return refits;
}

template <class PValue>
Matrix<double> tabulate(const Refits& refits, const PValue& p_value) {
  Matrix<double> table(refits.size(), refits[0].size());
  for (std::size_t i = 0; i < table.rows(); ++i) {
    for (std::size_t y = 0; y < table.cols(); ++y) table(i, y) = p_value(i, y);
  }
  return table;
}

std::size_t differences(const Matrix<double>& a, const Matrix<double>& b) {
  std::size_t count = 0;
  for (std::size_t k = 0; k < a.flat().size(); ++k) {
    if (!(std::abs(a.flat()[k] - b.flat()[k]) <= rounding)) ++count;
  }
  return count;
}

/// Rounding may decide a score that lies at the edge of the tie tolerance, and nothing else.
void expect_p_values(const Refits& refits, const Dataset& support, const Dataset& test,
                     const FitOptions& options) {
  SCOPED_TRACE(name_for(options));
  const double tolerance = options.solver == Solver::zero_shot ? tie_tolerance / 10 : tie_tolerance;
  const auto twin = [&](double with_tolerance, bool smooth) {
    return tabulate(refits, [&](std::size_t i, std::size_t y) {
      const auto row = test.rows.values.row(i);
      return twin_p_value(refits[i][y], support, row, y, options, with_tolerance,
                          smooth ? random_uniform(row, 7, Purpose::smoothing) : 1);
    });
  };
  const auto least = twin(0, false);
  const auto most = twin(2 * tolerance, false);
  const auto plain = twin(tolerance, false);
  const auto smoothed = twin(tolerance, true);
  on_every_target([&] {
    const Predictor predictor = fit(support, options);
    const auto p = predictor.predict(test).p_values;
    for (std::size_t k = 0; k < p.flat().size(); ++k) {
      ASSERT_GE(p.flat()[k], least.flat()[k] - rounding) << "entry " << k;
      ASSERT_LE(p.flat()[k], most.flat()[k] + rounding) << "entry " << k;
    }
    EXPECT_LE(differences(p, plain), 1);
    EXPECT_LE(differences(predictor.predict(test, {.smooth = true, .seed = 7}).p_values, smoothed),
              1);
  });
}

void expect_point_predictions(const Refits& refits, const Dataset& support, const Dataset& test,
                              const FitOptions& options) {
  on_every_target([&] {
    const Prediction prediction = fit(support, options).predict(test);
    for (std::size_t i = 0; i < refits.size(); ++i) {
      const Refit& twin = refits[i][0];
      const Logits expected = softmax(twin.point_logits);
      EXPECT_EQ(prediction.best[i], index_of_largest(std::span(expected)));
      for (std::size_t c = 0; c < expected.size(); ++c) {
        EXPECT_NEAR(prediction.probabilities(i, c), expected[c], 1e-4);
      }
      if (twin.variances.empty()) continue;
      const auto familiarity = [&](double tolerance) {
        const double least = twin.variances.back() * (1 - tolerance);
        return static_cast<double>(
                   std::ranges::count_if(twin.variances, [&](double q) { return q >= least; })) /
               static_cast<double>(twin.variances.size());
      };
      EXPECT_GE(prediction.familiarity[i], familiarity(0));
      EXPECT_LE(prediction.familiarity[i], familiarity(2e-4));
    }
  });
}

void expect_exact(const Dataset& support, const Dataset& test, FitOptions options,
                  const std::vector<Score>& scores = {Score::lac, Score::aps, Score::raps}) {
  ASSERT_EQ(fit(support, options).summary().joined_rows, 0) << "the twin knows only named groups";
  const Refits refits = refit_all(support, test, options);
  expect_point_predictions(refits, support, test, options);
  for (const Score score : scores) {
    for (const Guarantee guarantee : {Guarantee::per_class, Guarantee::marginal}) {
      options.score = score;
      options.guarantee = guarantee;
      expect_p_values(refits, support, test, options);
    }
  }
}

void expect_exact(const WorldShape& shape, const FitOptions& options,
                  const std::vector<Score>& scores = {Score::lac, Score::aps, Score::raps}) {
  World world(shape, 1);
  std::vector<std::size_t> counts(shape.classes, 4);
  counts[0] = 9;
  const Dataset support = world.stratified(counts);
  expect_exact(support, world.sample(19, std::vector<double>(shape.classes, 1)), options, scores);
}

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

TEST(Exact, DeterministicAps) {
  for (const Solver solver : {Solver::ridge, Solver::ss_text}) {
    expect_exact({.classes = 4}, {.solver = solver, .score = Score::aps, .randomised = false},
                 {Score::aps, Score::raps});
  }
}

TEST(Exact, LogOddsFarBeyondWhatAFloatCanExponentiate) {
  expect_exact({.common = 0, .separation = 1, .noise = 0.4F, .logit_scale = 200},
               {.solver = Solver::ss_text}, {Score::lac});
}

TEST(Exact, RidgeWithGroupsOfManySizesAndMixedLabels) {
  World world({.patient = 0.4F}, 2);
  Dataset support = world.balanced(2);
  for (const std::size_t images : {2, 3, 7, 2, 6})
    world.add_patient(support.rows, images % 3, images);
  support.rows.labels[12] = "c2";
  support.rows.labels[13] = "c0";
  const Dataset test = world.balanced(3);
  expect_exact(support, test, {.solver = Solver::ridge});
  expect_exact(support, test, {.solver = Solver::ridge, .count = Count::images}, {Score::lac});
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
                 {static_cast<Score>(seed % 3)});
  }
}

TEST(Exact, ScoresAreTheTextbookOnesInAnotherScale) {
  std::mt19937 random(6);
  std::normal_distribution<double> normal(0, 3);
  for (int trial = 0; trial < 200; ++trial) {
    Logits logits(2 + trial % 7);
    for (double& logit : logits) logit = normal(random);
    const double draw = std::generate_canonical<double, 53>(random);
    for (const Score score : {Score::lac, Score::aps, Score::raps}) {
      std::vector<Strangeness> scores(logits.size());
      rule_for(score).score(logits, draw, scores);
      for (std::size_t y = 0; y < logits.size(); ++y) {
        const double value = scores[y].value;
        EXPECT_NEAR(score == Score::lac ? 1 / (1 + std::exp(-value)) : 1 + value,
                    textbook_score(logits, y, score, draw), 1e-9);
      }
    }
  }
}

/// Each of N + 1 rows, held out in turn, gives its true label this p-value times its pool's size.
std::vector<double> held_out_ranks(const Dataset& all, const FitOptions& options, double pool) {
  std::vector<double> ranks;
  ranks.reserve(all.rows.size());
  const auto labels = label_indices(all.schema, all.rows, all.schema.classes);
  for (std::size_t i = 0; i < labels.size(); ++i) {
    ranks.push_back(pool *
                    fit(without(all, i), options).predict(subset(all, {i})).p_values(0, labels[i]));
  }
  return ranks;
}

TEST(Exact, HoldingEachRowOutGivesEveryRankOnce) {
  // No two of these rows' scores are within the tie tolerance, where they would share a rank.
  World world({.separation = 0.25F, .logit_scale = 30}, 12);
  const Dataset all = world.balanced(7);
  for (const FitOptions& options : every_method()) {
    if (options.procedure == Procedure::split) continue;
    SCOPED_TRACE(name_for(options));
    const std::ptrdiff_t pool = options.guarantee == Guarantee::marginal ? 21 : 7;
    std::vector<double> ranks = held_out_ranks(all, options, static_cast<double>(pool));
    for (auto begin = ranks.begin(); begin != ranks.end(); begin += pool) {
      std::sort(begin, begin + pool);
      for (std::ptrdiff_t r = 0; r < pool; ++r)
        EXPECT_NEAR(begin[r], static_cast<double>(r + 1), rounding);
    }
  }
}

TEST(Exact, SplitRanksAmongTheCalibrationRowsOfAFitThatNeverSawThem) {
  World world({.logit_scale = 30}, 8);
  const Dataset training = world.balanced(5);
  const Dataset calibration = world.balanced(6);
  const Dataset test = world.balanced(4);
  for (const Solver solver : {Solver::ridge, Solver::ss_text}) {
    const FitOptions options{.solver = solver, .guarantee = Guarantee::marginal};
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
