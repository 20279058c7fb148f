// Repeated groups under full conformal, against a twin that follows the definitions.
#include <fmt/format.h>

#include <map>
#include <set>

#include "arrays/npz_reader.h"
#include "base/draws.h"
#include "base/vectors.h"
#include "conformal/fitted.h"
#include "helpers/exactness.h"
#include "helpers/twin.h"

namespace coverset::testing {
namespace {

using ::testing::Contains;
using Indices = std::vector<std::size_t>;

struct Question {
  std::span<const float> row;
  std::string source;
  std::size_t label;
  double tolerance;
  double draw = 1;
};

class Twin {
 public:
  Twin(const Dataset& support, const Summary& summary, const Rows& train_only)
      : support_(support),
        train_only_(train_only),
        options_(summary.options),
        may_halve_(summary.least_halved > 0) {
    for (std::size_t i = 0; i < support.rows.size(); ++i)
      groups_[support.rows.groups[i]].push_back(i);
  }

  double p_value(const Question& asked) const {
    if (options_.count == Count::images) return jackknifed(asked, 1);
    std::size_t having = 0;
    std::size_t mixed = 0;
    for (const auto& [name, rows] : groups_) {
      if (in_bin(rows, asked).empty()) continue;
      ++having;
      const auto labels = pick(support_.rows.labels, rows);
      mixed += std::set(labels.begin(), labels.end()).size() > 1 ? 1 : 0;
    }
    const std::size_t lacking = groups_.size() - having;
    const bool many =
        !is_by_class(options_.guarantee) && having >= 9 * support_.schema.classes.size();
    const std::size_t half = std::max<std::size_t>(having / 2, 1);
    if (options_.solver != Solver::ridge || lacking >= 9 || 2 * lacking >= having || many ||
        mixed < half)
      return thinned(asked);
    return std::max(may_halve_ && having >= 37 ? halved(asked) : jackknifed(asked, 2),
                    mixed == half ? thinned(asked) : 0);
  }

 private:
  /// A new fit that has the rows that only train too. It gives no logits for those.
  Refit refit_with_all(Dataset rows, std::span<const float> row, std::size_t label,
                       BlockWeights weights = BlockWeights::from_all_rows) const {
    const std::ptrdiff_t own = std::ssize(rows.rows.labels);
    for (std::size_t i = 0; i < train_only_.size(); ++i) {
      append_row(rows.rows, train_only_.values.row(i), train_only_.labels[i]);
      rows.rows.groups.push_back(fmt::format("only {}", i));
    }
    Refit fit = refit(rows, row, label, options_, weights);
    fit.logits.erase(fit.logits.begin() + own, fit.logits.end() - 1);
    return fit;
  }

  Indices in_bin(Indices rows, const Question& asked) const {
    std::erase_if(rows, [&](std::size_t i) {
      return (is_by_class(options_.guarantee) &&
              support_.rows.labels[i] != support_.schema.classes[asked.label]) ||
             (is_by_source(options_.guarantee) && support_.rows.sources[i] != asked.source);
    });
    return rows;
  }

  double thinned(const Question& asked) const {
    Indices kept;
    for (auto [name, rows] : groups_) {
      std::ranges::sort(rows, {}, [&](std::size_t i) {
        return random_bits(support_.rows.values.row(i), options_.seed, Purpose::order);
      });
      if (const Indices ranked = in_bin(rows, asked); !ranked.empty()) rows = {ranked[0]};
      std::set<std::string> cells;
      for (const std::size_t i : rows) {
        const std::string source = is_by_source(options_.guarantee) ? support_.rows.sources[i] : "";
        if (options_.solver == Solver::ridge ||
            cells.insert(support_.rows.labels[i] + source).second)
          kept.push_back(i);
      }
    }
    const Dataset part = subset(support_, kept);
    return twin_p_value(refit_with_all(part, asked.row, asked.label), part, asked.row, asked.label,
                        options_, asked.tolerance, asked.draw, asked.source);
  }

  double halved(const Question& asked) const {
    const auto key = [&](std::size_t i) {
      return random_bits(support_.rows.values.row(i), options_.seed, Purpose::order);
    };
    Indices ranked;
    for (const auto& [name, rows] : groups_) {
      if (const Indices own = in_bin(rows, asked); !own.empty())
        ranked.push_back(std::ranges::min(own, {}, key));
    }
    std::ranges::sort(ranked, {}, [&](std::size_t i) {
      return random_bits(key(i), options_.seed, Purpose::calibrating_rows);
    });
    ranked.resize((ranked.size() + 1) / 2);
    Indices kept = ranked;
    const std::vector<std::string> thinned_groups = pick(support_.rows.groups, ranked);
    for (const auto& [name, rows] : groups_) {
      if (std::ranges::count(thinned_groups, name) == 0)
        kept.insert(kept.end(), rows.begin(), rows.end());
    }
    Refit fit = refit_with_all(subset(support_, kept), asked.row, asked.label);
    fit.logits.erase(fit.logits.begin() + std::ssize(ranked), fit.logits.end() - 1);
    return twin_p_value(fit, subset(support_, ranked), asked.row, asked.label, options_,
                        asked.tolerance, asked.draw, asked.source);
  }

  double jackknifed(const Question& asked, double factor) const {
    double stranger = 0;
    double total = 0;
    for (const auto& [name, rows] : groups_) {
      const Indices ranked = in_bin(rows, asked);
      if (ranked.empty()) continue;
      const Dataset others = subset(support_, every_index_but(support_.rows.size(), rows));
      Refit fit;
      for (const std::size_t i : ranked) {
        auto& known = left_out_[i];
        if (known.empty())
          known = refit_with_all(others, support_.rows.values.row(i), 0, BlockWeights::equal)
                      .logits.back();
        fit.logits.push_back(known);
      }
      fit.logits.push_back(refit_with_all(others, asked.row, 0, BlockWeights::equal).logits.back());
      const double weight =
          options_.count == Count::images ? static_cast<double>(ranked.size()) : 1;
      const double p = twin_p_value(fit, subset(support_, ranked), asked.row, asked.label, options_,
                                    asked.tolerance, asked.draw, asked.source);
      stranger += p * (1 + weight) - asked.draw;
      total += weight;
    }
    return std::min((asked.draw + factor * stranger) / (1 + total), 1.0);
  }

  const Dataset& support_;
  const Rows& train_only_;
  const FitOptions& options_;
  bool may_halve_;
  std::map<std::string, Indices> groups_;
  mutable std::map<std::size_t, Logits> left_out_;
};

void expect_as_twin(const Predictor& predictor, const Dataset& support, const Dataset& test,
                    const Rows& train_only = {}) {
  const FitOptions& options = predictor.summary().options;
  SCOPED_TRACE(name_for(options));
  const Twin twin(support, predictor.summary(), train_only);
  const bool smooth = options.chosen_score() == Score::aps;
  const double tolerance = probe_of(options) ? 1e-4 : 1e-3;
  std::vector<double> expected;
  for (std::size_t i = 0; i < test.rows.size(); ++i) {
    const auto row = test.rows.values.row(i);
    for (std::size_t y = 0; y < support.schema.classes.size(); ++y) {
      expected.push_back(
          twin.p_value({row, test.rows.sources.empty() ? "" : test.rows.sources[i], y, tolerance,
                        smooth ? random_uniform(row, 0, Purpose::smoothing) : 1}));
    }
  }
  on_every_target([&] {
    const Matrix<double> p = predictor.predict(test, {.smooth = smooth}).p_values;
    EXPECT_THAT(expected, ::testing::Pointwise(::testing::DoubleNear(1e-6), p.flat()));
  });
}

/// A patient for each text, with a row for each of its digits, which is the row's class.
Dataset patients(World& world, const std::vector<std::string>& classes) {
  Dataset data{world.schema, {}};
  for (std::size_t g = 0; const std::string& digits : classes) {
    for (const char digit : digits) {
      world.add_patient(data.rows, digit - '0');
      data.rows.groups.back() = fmt::format("p{}", g);
      data.rows.sources.push_back(fmt::format("s{}", (g + (digit == '2' ? 1 : 0)) % 2));
    }
    ++g;
  }
  return data;
}

/// One block and, if the solver weighs them, several.
std::vector<WorldShape> shapes_for(const FitOptions& options) {
  if (options.solver != Solver::ridge) return {{}};
  return {{}, {.blocks = {10, 6, 8}}};
}

void expect_as_twin(const std::vector<std::string>& classes, FitOptions options,
                    const std::vector<Score>& scores = {Score::lac, Score::aps}) {
  for (const WorldShape& shape : shapes_for(options)) {
    World world(shape, classes.size());
    const Dataset support = patients(world, classes);
    const Dataset test = patients(world, {"0", "1", "2"});
    for (const Guarantee guarantee : every<Guarantee>()) {
      for (const Score score : scores) {
        options.guarantee = guarantee;
        options.score = score;
        expect_as_twin(quick_fit(support, options), support, test);
      }
    }
  }
}

std::pair<std::size_t, std::size_t> rules_of(const std::vector<std::string>& classes,
                                             Guarantee guarantee) {
  World world({}, 1);
  const Summary summary = fit(patients(world, classes), {.guarantee = guarantee}).summary();
  return {summary.thinned_bins, summary.jackknifed_bins};
}

TEST(Parts, ThinningDropsAFewRowsOrMostOfThem) {
  expect_as_twin({"00", "01", "0", "11", "1", "112", "2", "2", "222"}, {.solver = Solver::ridge});
  expect_as_twin({"000000", "0000", "00", "1", "1", "2"}, {.solver = Solver::ridge});
}

TEST(Parts, AClassWithNoRepeatsIsAnsweredByTheWholeFit) {
  const std::vector<std::string> classes{"00", "0", "0", "1", "1", "1", "2", "2", "2"};
  EXPECT_EQ(rules_of(classes, Guarantee::per_class), std::pair(1UL, 0UL));
  expect_as_twin(classes, {.solver = Solver::ridge});
}

TEST(Parts, TheStrictJackknifeServesGroupsThatHaveEveryClass) {
  const std::vector<std::string> classes{"012", "0012", "012", "01222", "01", "012"};
  EXPECT_EQ(rules_of(classes, Guarantee::per_class), std::pair(0UL, 3UL));
  EXPECT_EQ(rules_of(classes, Guarantee::marginal), std::pair(0UL, 1UL));
  expect_as_twin(classes, {.solver = Solver::ridge},
                 {Score::lac, Score::aps, Score::raps, Score::saps, Score::top_k, Score::margin});
}

TEST(Parts, AtTheThresholdBothRulesAnswer) {
  const std::vector<std::string> classes{"01", "012", "02", "0", "00", "0"};
  EXPECT_EQ(rules_of(classes, Guarantee::marginal), std::pair(1UL, 1UL));
  expect_as_twin(classes, {.solver = Solver::ridge});
}

TEST(Parts, EnoughGroupsAreThinnedHoweverMixed) {
  EXPECT_EQ(rules_of(std::vector<std::string>(27, "012"), Guarantee::marginal),
            std::pair(1UL, 0UL));
  EXPECT_EQ(rules_of(std::vector<std::string>(26, "012"), Guarantee::marginal),
            std::pair(0UL, 1UL));
  std::vector<std::string> classes(25, "012");
  classes.resize(33, "01");
  EXPECT_EQ(rules_of(classes, Guarantee::per_class), std::pair(0UL, 3UL));
  classes.emplace_back("01");
  EXPECT_EQ(rules_of(classes, Guarantee::per_class), std::pair(1UL, 2UL));
}

TEST(Parts, ManyMixedGroupsAreHalved) {
  World world({.classes = 2}, 1);
  std::vector<std::string> classes(36, "01");
  classes[0] = "00011";
  EXPECT_EQ(fit(patients(world, classes)).summary().jackknifed_bins, 2);
  classes.emplace_back("011");
  const Dataset support = patients(world, classes);
  EXPECT_EQ(fit(support, {.alpha = 0.03}).summary().jackknifed_bins, 2);
  const Predictor predictor = fit(support);
  EXPECT_EQ(predictor.summary().halved_bins, 2);
  EXPECT_EQ(predictor.summary().by_class[1].ranked, 19);
  const Dataset test = patients(world, {"0", "1"});
  expect_as_twin(predictor, support, test);
  Dataset in_blocks = support;
  in_blocks.schema.blocks = {16, 8};
  expect_as_twin(fit(in_blocks), in_blocks, test);
}

TEST(Parts, CountingImagesTakesThePlainJackknife) {
  expect_as_twin({"012", "00", "1", "2221", "0"},
                 {.solver = Solver::ridge, .count = Count::images});
}

TEST(Parts, OtherSolversAlwaysThin) {
  for (const Solver solver : {Solver::ss_text, Solver::simpleshot, Solver::tip_adapter,
                              Solver::ss_text_lambda_one, Solver::lp_plus_plus_free}) {
    expect_as_twin({"012", "0012", "011", "2", "01", "12"},
                   {.solver = solver, .procedure = Procedure::full}, {Score::lac});
  }
}

TEST(Parts, RowsThatOnlyTrainJoinEveryFitAndAreNeverRanked) {
  const auto check_in = [](const WorldShape& shape, const std::vector<std::string>& classes,
                           FitOptions options) {
    World world(shape, classes.size());
    const Dataset support = patients(world, classes);
    const Dataset others = world.stratified({4, 1, 2});
    const Dataset test = patients(world, {"0", "1", "2"});
    for (const Guarantee guarantee : every<Guarantee>()) {
      for (const Score score : {Score::lac, Score::aps}) {
        options.guarantee = guarantee;
        options.score = score;
        const Predictor predictor = fit_with_train_only(support, others, options);
        ASSERT_EQ(predictor.summary().train_only_rows, 7);
        expect_as_twin(predictor, support, test, others.rows);
      }
    }
  };
  const auto check = [&](const std::vector<std::string>& classes, const FitOptions& options) {
    for (const WorldShape& shape : shapes_for(options)) check_in(shape, classes, options);
  };
  const std::vector<std::string> singles{"0", "0", "0", "1", "1", "1", "2", "2", "2"};
  for (const Solver solver :
       {Solver::ridge, Solver::ss_text, Solver::tip_adapter, Solver::lp_plus_plus_free}) {
    check(singles, {.solver = solver, .procedure = Procedure::full});
    check({"00", "01", "0", "11", "1", "112", "2", "222"},
          {.solver = solver, .procedure = Procedure::full});
  }
  check({"000000", "00000", "0000", "000000", "1", "1", "2"}, {.solver = Solver::ridge});
  check({"012", "0012", "012", "01222", "01", "012"}, {.solver = Solver::ridge});
}

TEST(Parts, ASolverThatIsLeftOneClassStillAnswers) {
  World world({}, 2);
  const Dataset support = patients(world, {"01", "01", "01", "012"});
  for (const Solver solver : every<Solver>()) {
    if (solver == Solver::ensemble || solver == Solver::landmark_ridge) continue;
    const Prediction prediction =
        quick_fit(support, {.solver = solver, .procedure = Procedure::full})
            .predict(world.balanced(1));
    EXPECT_THAT(prediction.p_values.flat(),
                ::testing::Each(AllOf(::testing::Ge(0.2), ::testing::Le(1))))
        << name_of(solver);
  }
}

TEST(Parts, SkippingLabelsChangesNoSet) {
  World world({.classes = 30, .patient = 0.2F}, 3);
  Dataset support = world.balanced(3);
  for (std::size_t c = 0; c < 30; ++c) world.add_patient(support.rows, c, 2);
  const Predictor predictor = quick_fit(support, {.guarantee = Guarantee::marginal});
  const Dataset test = world.balanced(2);
  const Prediction all = predictor.predict(test);
  const Prediction skipped = predictor.predict(test, {.least_alpha = 0.1});
  for (std::size_t i = 0; i < all.size(); ++i) EXPECT_EQ(skipped.set(i, 0.1), all.set(i, 0.1));
}

TEST(Parts, AReleasedPredictorAnswersByThem) {
  const auto folder = std::filesystem::path(COVERSET_SOURCE_DIR) / "tests/fixtures/format-1";
  const NpzReader file(folder / "expected-patients.npz", "an .npz");
  const Dataset support{{.width = 16, .classes = {"0", "1", "2"}},
                        {.values = file.matrix("support"),
                         .labels = file.array("labels").read_texts(30),
                         .groups = file.array("groups").read_texts(30)}};
  const Dataset test{support.schema, {.values = file.matrix("features")}};
  for (const std::string name : {"patients", "patients-simpleshot"}) {
    const Predictor predictor = Predictor::load(folder / (name + ".cset"));
    expect_as_twin(predictor, support, test);
    EXPECT_THAT(describe_rows(predictor.summary()), Contains(HasSubstr("one row of each group")));
  }
}

}  // namespace
}  // namespace coverset::testing
