#include <cmath>

#include "helpers/helpers.h"

namespace coverset::testing {
namespace {

/// Keeps the labels whose probability is at least 0.3.
Predictor threshold_predictor() {
  Dataset support{{.content = Content::probabilities, .width = 3, .classes = {"a", "b", "c"}}, {}};
  for (int i = 0; i < 9; ++i)
    append_row(support.rows, std::vector{0.3F, 0.3F, 0.4F}, i < 4 ? "a" : "b");
  return fit(support, {.guarantee = Guarantee::marginal});
}

Dataset worked_rows() {
  return {{.content = Content::probabilities, .width = 3},
          {.values = matrix_of({{0.9F, 0.1F, 0}, {0.5F, 0.5F, 0}, {0, 1, 0}, {0.6F, 0.4F, 0}}),
           .labels = {"a", "a", "A ", "b"}}};
}

TEST(Evaluate, AWorkedExample) {
  const Dataset source_rows = worked_rows();
  DatasetSource source(source_rows);
  const Evaluation result = evaluate(threshold_predictor(), source, {{0.1, 0.1, 0.1}});
  EXPECT_EQ(result.overall.coverage, 0.75);
  EXPECT_EQ(result.overall.size, 1.5);
  EXPECT_EQ(result.median_size, 1.5);
  EXPECT_EQ(result.singleton_rate, 0.5);
  EXPECT_DOUBLE_EQ(result.by_class[0].coverage, 2.0 / 3);
  EXPECT_TRUE(std::isnan(result.by_class[2].coverage));
  EXPECT_EQ(result.by_size.at(1).coverage, 0.5);
  EXPECT_EQ(result.by_size.at(2).coverage, 1);
  EXPECT_NEAR(result.ccv, 100 * ((0.9 - 2.0 / 3) + 0.1) / 2, 1e-9);
  EXPECT_DOUBLE_EQ(result.balanced_accuracy, (2.0 / 3 + 0) / 2);
}

TEST(Evaluate, CopiesOfAPatientDoNotNarrowTheInterval) {
  Dataset rows = worked_rows();
  rows.rows.groups = {"p", "q", "r", "s"};
  const Dataset source_rows = repeated(rows, 50);
  DatasetSource source(source_rows);
  const Evaluation result = evaluate(threshold_predictor(), source, {{0.1, 0.1, 0.1}});
  EXPECT_EQ(result.overall.groups, 4);
  EXPECT_EQ(result.coverage_by_group, 0.75);
  EXPECT_DOUBLE_EQ(result.overall.by_group_interval.low, binomial_interval(3, 4).low);
  EXPECT_LE(result.overall.interval.low, binomial_interval(3, 4).low);
}

TEST(Evaluate, LeavesOutSupportRowsEvenRescaledAndRounded) {
  World world({}, 1);
  const Dataset all = world.balanced(10, 2);
  std::vector<std::size_t> labelled;
  for (std::size_t i = 0; i < 60; ++i) {
    if (i % 20 < 8) labelled.push_back(i);
  }
  Dataset stored = all;
  for (float& value : stored.rows.values.flat()) value = std::round(value * 3000);
  for (const FitOptions& options : every_method()) {
    const Predictor predictor = fit(subset(all, labelled), options);
    DatasetSource source(stored);
    const Evaluation result = evaluate(predictor, source, {{0.1, 0.1, 0.1}});
    EXPECT_EQ(result.support_rows, 24);
    EXPECT_EQ(result.overall.rows, 36);
    const Dataset only_support_rows = subset(all, labelled);
    DatasetSource only_support(only_support_rows);
    EXPECT_THAT(refusal([&] { evaluate(predictor, only_support, {{0.1, 0.1, 0.1}}); }),
                HasSubstr("24 are in the support"));
  }
}

double chance_of_at_least(int successes, int trials, double rate) {
  double chance = 0;
  double ways = 1;
  for (int k = 0; k <= trials; ++k) {
    if (k >= successes) chance += ways * std::pow(rate, k) * std::pow(1 - rate, trials - k);
    ways *= static_cast<double>(trials - k) / (k + 1);
  }
  return chance;
}

TEST(Intervals, EndWhereTheBinomialTailsAreTwoAndAHalfPercent) {
  for (const auto& [successes, trials] : {std::pair{1, 2}, {3, 4}, {45, 50}, {360, 400}}) {
    const Interval interval = binomial_interval(successes, trials);
    EXPECT_NEAR(chance_of_at_least(successes, trials, interval.low), 0.025, 1e-9);
    EXPECT_NEAR(chance_of_at_least(successes + 1, trials, interval.high), 0.975, 1e-9);
  }
  EXPECT_EQ(binomial_interval(0, 5).low, 0);
  EXPECT_EQ(binomial_interval(5, 5).high, 1);
  const Interval large = binomial_interval(9e6, 1e7);
  EXPECT_NEAR(large.high - large.low, 2 * 1.96 * std::sqrt(0.09 / 1e7), 1e-6);
}

TEST(Intervals, LikelyCoverageIsThatOfAnOrderStatistic) {
  // With 16 rows at alpha 0.1, the threshold is the largest score.
  EXPECT_NEAR(likely_coverage(16, 0.1).low, std::pow(0.05, 1.0 / 16), 1e-9);
  EXPECT_NEAR(likely_coverage(16, 0.1).high, std::pow(0.95, 1.0 / 16), 1e-9);
  EXPECT_EQ(likely_coverage(8, 0.1).low, 1);
}

}  // namespace
}  // namespace coverset::testing
