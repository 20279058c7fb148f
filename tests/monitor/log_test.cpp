// The tests over time, at every look.
#include "base/beta.h"
#include "coverset/monitoring.h"
#include "helpers/simulation.h"
#include "monitor/label_choice.h"
#include "monitor/shift_bets.h"

namespace coverset::testing {
namespace {

/// Rows that are exchangeable with the predictor's support set, by their ranks alone: its luck is
/// the gaps between its rows. A `foreign` share is less familiar than all of them.
Monitoring after_ranks(const Predictor& predictor, World& world, std::size_t rows, double foreign,
                       std::size_t images = 1) {
  std::vector<double> gaps(predictor.summary().ranked_rows + 1);
  for (double& gap : gaps) gap = std::exponential_distribution<>()(world.random);
  std::discrete_distribution<std::size_t> ranks(gaps.begin(), gaps.end());
  LogMonitor monitor(predictor);
  LoggedRow row;
  for (std::size_t i = 0; i < rows; ++i) {
    if (i % images == 0) {
      const bool stranger = std::bernoulli_distribution(foreign)(world.random);
      row.familiarity = static_cast<double>(stranger ? 1 : ranks(world.random) + 1) /
                        static_cast<double>(gaps.size());
      row.group = images > 1 ? std::to_string(i) : "";
    }
    row.moment = {i, static_cast<std::int64_t>(i)};
    row.key = i;
    monitor.add(row);
  }
  return monitor.finish({0.1, 0.1, 0.1});
}

TEST(LastingShift, IsRareHoweverLongTheLogAndHoweverLuckyTheSupport) {
  const Predictor predictor = fit(World({}, 1).balanced(20), {.guarantee = Guarantee::marginal});
  for (const std::size_t images : {1, 10}) {
    std::size_t visibly_high = 0;
    const Estimate rate = simulate(
        {},
        [&](World& world) {
          const Monitoring found = after_ranks(predictor, world, 2000, 0, images);
          visibly_high += found.total().least_familiar > 260 ? 1 : 0;
          return found.alarm() ? 1 : 0;
        },
        150);
    EXPECT_LE(rate.mean - rate.margin, lasting_shift_level);
    EXPECT_GT(visibly_high, 15) << "a test against a fixed rate would often have sounded";
  }
}

TEST(LastingShift, FindsAFifthOfStrangers) {
  const Predictor predictor = fit(World({}, 1).balanced(60), {.guarantee = Guarantee::marginal});
  const auto sounds = [&](World& world) {
    return after_ranks(predictor, world, 300, 0.2).alarm() ? 1 : 0;
  };
  EXPECT_GT(simulate({}, sounds, 100).mean, 0.9);
}

TEST(LastingShift, FindsATenthOfStrangersSoonAndRarelySoundsWithout) {
  const Predictor predictor =
      fit(World({}, 1).stratified({67, 67, 66}), {.guarantee = Guarantee::marginal});
  const auto rate = [&](double foreign, std::size_t rows) {
    return simulate(
        {},
        [&](World& world) { return after_ranks(predictor, world, rows, foreign).alarm() ? 1 : 0; },
        400);
  };
  EXPECT_GE(rate(0.1, 200).mean, 0.95);
  const Estimate by_chance = rate(0, 1000);
  EXPECT_LE(by_chance.mean - by_chance.margin, lasting_shift_level);
}

TEST(LastingShift, DatesAFewStrangersAndNamesThem) {
  const Predictor predictor = fit(World({}, 1).balanced(70), {.guarantee = Guarantee::marginal});
  LogMonitor monitor(predictor);
  for (std::size_t i = 0; i < 900; ++i) {
    const bool is_stranger = i == 100 || (i >= 600 && i % 10 == 0);
    monitor.add({.moment = {i, 0},
                 .id = std::to_string(i),
                 .familiarity = static_cast<double>(is_stranger ? 1 : 2 + i * 37 % 210) / 211,
                 .key = i});
  }
  const LastingShift shift = monitor.finish({0.1, 0.1, 0.1}).shift.value_or(LastingShift{});
  EXPECT_EQ(shift.began.row, 600);
  EXPECT_THAT(shift.least_familiar,
              ElementsAre("600", "610", "620", "630", "640", "650", "660", "670", "680", "690"));
}

TEST(LastingErrors, AreRarelyFoundAtTheBoundAndOftenAboveIt) {
  World calibration({.separation = 1}, 3);
  const Predictor predictor = fit(calibration.sample(600, {6, 3, 1}), {.max_error = 0.1});
  const auto sounds_at_some_look = [&](World& world, double wrong, std::size_t images) {
    std::vector<LoggedRow> rows;
    for (const std::size_t look : {10, 30, 100, 300}) {
      while (rows.size() < look * images) {
        const bool is_wrong = std::bernoulli_distribution(wrong)(world.random);
        const std::string patient = std::to_string(rows.size());
        for (std::size_t k = 0; k < images; ++k)
          rows.push_back({.moment = {rows.size(), 0},
                          .group = patient,
                          .label = predictor.classes()[is_wrong ? 1 : 0],
                          .set = {0},
                          .key = rows.size()});
      }
      LogMonitor monitor(predictor);
      for (const LoggedRow& row : rows) {
        monitor.add(row);
        monitor.add_label(row, "the log");
      }
      if (monitor.finish({0.1, 0.1, 0.1}).errors.value_or(UnreviewedErrors()).alarm) return 1;
    }
    return 0;
  };
  const auto rate = [&](double wrong, std::size_t images) {
    return simulate(
               {}, [&](World& world) { return sounds_at_some_look(world, wrong, images); }, 100)
        .mean;
  };
  for (const std::size_t images : {1, 6})
    EXPECT_LE(rate(0.1, images), lasting_error_level + 3.5 * std::sqrt(lasting_error_level / 100));
  EXPECT_GT(rate(0.22, 1), 0.9);
}

TEST(LabelChoice, IsRarelySeenInRandomLabelsEvenIfPatientsRepeat) {
  const auto rate = [](double if_reviewed, double otherwise, int trials) {
    const auto is_seen = [&](World& world) {
      LabelChoice choice;
      for (int patient = 0; patient < 300; ++patient) {
        const bool is_reviewed = world.random() % 3 == 0;
        const std::string best = std::to_string(world.random() % 4);
        const bool is_labelled =
            std::bernoulli_distribution(is_reviewed ? if_reviewed : otherwise)(world.random);
        for (int image = 0; image <= patient % 7; ++image)
          choice.add(patient, is_reviewed ? "review" : best, best, is_labelled);
      }
      return choice.describe() ? 1 : 0;
    };
    return simulate({}, is_seen, trials).mean;
  };
  EXPECT_LE(rate(0.3, 0.3, 600), 0.01 + 3.5 * std::sqrt(0.01 / 600));
  EXPECT_EQ(rate(1, 1, 5) + rate(0, 0, 5), 0);
  EXPECT_GT(rate(0.6, 0.2, 50), 0.95);
  EXPECT_GT(rate(0.1, 0.5, 50), 0.95);
}

TEST(LastingShift, AGamblersIdleTurnsCostAtLeastWhatEachWould) {
  std::mt19937_64 random(0);
  Gambler lazy;
  Gambler busy;
  for (std::size_t turn = 0; turn < 3000; ++turn) {
    const bool shown = random() % 9 == 0;
    const double weight = shown && random() % 4 == 0 ? 0.9 : 0;
    busy.bet(turn, {{1.5, 4}, weight, shown ? 0.05 : 0, stray_weight}, {});
    if (!shown) continue;
    lazy.bet(turn, {{1.5, 4}, weight, 0.05, stray_weight}, {});
    ASSERT_LE(lazy.wealth(), busy.wealth() * (1 + 1e-9));
    ASSERT_GE(lazy.wealth(), busy.wealth() * 0.95);
  }
}

TEST(LastingShift, NamesALabelThatAloneHasMoved) {
  const Predictor predictor = fit(World({}, 1).balanced(60));
  LogMonitor monitor(predictor);
  for (std::size_t i = 0; i < 3000; ++i) {
    const bool rare = i % 10 == 0;
    monitor.add({.moment = {i, 0},
                 .best = rare ? 2 : 0,
                 .familiarity = rare && i >= 1000 ? 2.0 / 181 : 0.5,
                 .key = i});
  }
  const LastingShift shift = monitor.finish({0.1, 0.1, 0.1}).shift.value_or(LastingShift{});
  EXPECT_EQ(shift.label, predictor.classes()[2]);
  EXPECT_EQ(shift.began.row, 1000);
}

/// Whether any of five looks sounds the alarm. Each class's miss rate is one support set's.
bool falls_short_at_some_look(const Predictor& predictor, World& world, double more_misses) {
  std::array<double, 3> rates{};
  for (double& rate : rates)
    rate = beta_quantile(std::uniform_real_distribution<>()(world.random), 4, 36) + more_misses;
  std::vector<LoggedRow> rows;
  for (const std::size_t look : {15, 45, 135, 400, 1200}) {
    for (std::size_t i = rows.size(); i < look; ++i) {
      const auto c = static_cast<std::int32_t>(i % 3);
      const bool missed = std::uniform_real_distribution<>()(world.random) < rates[c];
      rows.push_back({.moment = {i, 0},
                      .label = predictor.classes()[c],
                      .set = {missed ? (c + 1) % 3 : c},
                      .key = i});
    }
    LogMonitor monitor(predictor);
    for (const LoggedRow& row : rows) {
      monitor.add(row);
      monitor.add_label(row, "the log");
    }
    if (monitor.finish({0.1, 0.1, 0.1}).alarm()) return true;
  }
  return false;
}

TEST(LastingShortfall, IsRareAtEveryLookAndFindsALargeOne) {
  const Predictor predictor = fit(World({}, 1).balanced(39));
  const auto rate = [&](double more_misses, int trials) {
    return simulate(
               {},
               [&](World& world) {
                 return falls_short_at_some_look(predictor, world, more_misses) ? 1 : 0;
               },
               trials)
        .mean;
  };
  EXPECT_LE(rate(0, 80), lasting_shortfall_level + 3.5 * std::sqrt(lasting_shortfall_level / 80));
  EXPECT_GT(rate(0.2, 20), 0.8);
}

TEST(LastingMix, SoundsForAnotherPrevalenceUnderABoundOnTheError) {
  World world({.separation = 1}, 3);
  const Predictor predictor = fit(world.sample(600, {6, 3, 1}), {.max_error = 0.1});
  const auto mix = [&](const std::vector<double>& prevalence) {
    LogMonitor monitor(predictor);
    const Prediction answers = predictor.predict(world.sample(500, prevalence));
    for (std::size_t i = 0; i < answers.size(); ++i)
      monitor.add({.moment = {i, 0}, .best = answers.best[i], .key = i});
    return monitor.finish({0.1, 0.1, 0.1}).mix.value_or(Mix{});
  };
  EXPECT_FALSE(mix({6, 3, 1}).alarm);
  const Mix moved = mix({3, 3, 4});
  EXPECT_TRUE(moved.alarm);
  EXPECT_EQ(moved.label, predictor.classes()[2]);
}

TEST(BetaBinomial, ItsTailIsTheUrns) {
  std::vector<double> chances{1};
  for (std::size_t drawn = 0; drawn < 30; ++drawn) {
    std::vector<double> next(drawn + 2);
    for (std::size_t k = 0; k <= drawn; ++k) {
      const double hit = (2.5 + static_cast<double>(k)) / (40 + static_cast<double>(drawn));
      next[k] += chances[k] * (1 - hit);
      next[k + 1] += chances[k] * hit;
    }
    chances = next;
  }
  for (const int k : {0, 1, 7, 30})
    EXPECT_NEAR(
        beta_binomial_tail(k, 30, 2.5, 37.5) / std::reduce(chances.begin() + k, chances.end()), 1,
        1e-9);
}

}  // namespace
}  // namespace coverset::testing
