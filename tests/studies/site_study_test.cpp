// The CE-ViTs protocol.
#include "helpers/helpers.h"
#include "studies/site_draw.h"

namespace coverset::testing {
namespace {

TEST(SiteStudy, SplitsEachSourceByGroupInThePapersShares) {
  const Sites sites(World({}, 1).sites({100, 50}, 2), {.scores = {Score::lac}});
  const SiteSplit split(sites.support, 3);
  std::map<std::string, std::size_t> part_of;
  const std::array parts{&split.training, &split.validation, &split.calibration, &split.test};
  for (std::size_t p = 0; const std::size_t tenths : {6, 1, 2, 1}) {
    const Rows rows = select(sites.dataset.rows, *parts.at(p));
    EXPECT_EQ(std::ranges::count(rows.sources, "s0"), 20 * tenths);
    EXPECT_EQ(std::ranges::count(rows.sources, "s1"), 10 * tenths);
    for (const std::string& group : rows.groups)
      EXPECT_EQ(part_of.try_emplace(group, p).first->second, p);
    ++p;
  }
  EXPECT_NE(SiteSplit(sites.support, 4).test, split.test);
}

TEST(SiteStudy, ALargeGroupWeighsNoMoreInTheTestPartThanASmallOne) {
  Dataset data = World({}, 1).sites({50, 50}, 3);
  for (std::size_t i = 0; i < 300; i += 6) data.rows.groups[i] = "";
  const CompareOptions options{.scores = {Score::lac}, .alphas = {0.1}};
  const Sites sites(data, options);
  const SiteSplit split(sites.support, 0);
  const std::vector<double> weights = draw_sites(sites, options, 0, 0).tests[0]->weights;
  std::map<std::int32_t, double> totals;
  for (std::size_t k = 0; const std::size_t i : split.test)
    totals[sites.support.groups.of_row[i]] += weights[k++];
  ASSERT_LT(totals.size(), weights.size());
  for (const auto& [group, total] : totals)
    EXPECT_NEAR(total, 1 / static_cast<double>(totals.size()), 1e-12);
}

TEST(SiteStudy, MeasuresAWorkedCase) {
  ProfileSample sample("m", 3);
  const std::vector<std::int32_t> labels{0, 0, 0, 1};
  const Prediction sets{
      .p_values =
          [] {
            Matrix<double> p(4, 3);
            p(0, 0) = p(1, 0) = p(1, 1) = p(2, 1) = p(3, 1) = 1;
            return p;
          }(),
      .probabilities =
          matrix_of({{0.95F, 0.05F, 0}, {0.55F, 0.45F, 0}, {0.25F, 0.75F, 0}, {0.05F, 0.95F, 0}}),
      .best = {0, 0, 1, 1}};
  sample.measure_labels(sets.best, labels, std::vector{0, 1, 1, 0}, 1);
  sample.measure_sets(sets, labels, 0.1);
  ProfileTally tally;
  tally.add(sample);
  const Profile profile = tally.profile();
  EXPECT_DOUBLE_EQ(profile.precision.value, (1 + 0.5) / 2);
  EXPECT_DOUBLE_EQ(profile.recall.value, (2.0 / 3 + 1) / 2);
  EXPECT_DOUBLE_EQ(profile.f1.value, (0.8 + 2.0 / 3) / 2);
  EXPECT_DOUBLE_EQ(profile.accuracy.value, 0.75);
  EXPECT_DOUBLE_EQ(profile.own_accuracy.value, 0.5);
  EXPECT_DOUBLE_EQ(profile.middle_size.value, (4.0 / 3 + 1) / 2);
  EXPECT_NEAR(profile.by_correctness[0].uncertainty.value, 0.55 / 3, 1e-6);
  EXPECT_THAT(profile.by_correctness[0].histogram,
              ElementsAre(2.0 / 3, 0, 0, 0, 1.0 / 3, 0, 0, 0, 0, 0));
  EXPECT_EQ(profile.by_correctness[1].histogram[2], 1);
  EXPECT_THAT(profile.share_by_size, ElementsAre(0, 0.75, 0.25, 0));
  EXPECT_DOUBLE_EQ(profile.coverage_by_size[1], 2.0 / 3);
}

TEST(SiteStudy, WhatIsGuaranteedCoversAndANoisySiteThatIsLeftOutDoesNot) {
  const Comparison comparison(
      {{World({.width = 16, .prototypes = false}, 2).sites({100, 0, 100})}},
      {.protocol = Protocol::ce_vits, .alphas = {0.3}, .smooth = true, .seeds = 30});
  std::size_t runs = 0;
  const Report report =
      comparison.run([&](std::span<const coverset::Run> some) { runs += some.size(); })[0];
  EXPECT_EQ(runs, comparison.runs());
  for (const Result& result : report.results) {
    const Setting& setting = result.setting;
    SCOPED_TRACE(setting.method + " on " + setting.source);
    if (setting.sets.value_or(SetSetting{}).promise == Promise::guaranteed) {
      EXPECT_NEAR(result.coverage.value, 0.7, 3.5 * result.coverage.error);
    } else if (setting.method == "left-out" && setting.source == "s2") {
      EXPECT_TRUE(result.falls_short);
    }
  }
}

}  // namespace
}  // namespace coverset::testing
