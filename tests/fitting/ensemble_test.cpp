#include "base/vectors.h"
#include "coverset/expert.h"
#include "coverset/threads.h"
#include "helpers/simulation.h"
#include "helpers/twin_heads.h"
#include "solvers/experts/weighing.h"

namespace coverset::testing {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::RowVectorXd;

constexpr WorldShape shape{.classes = 4, .separation = 0.45F, .prototypes = false};

/// The second lacks c1 and spells its classes in capitals. The first has copies of its c2 rows.
std::vector<Expert> three_experts(World& world) {
  const Dataset all = world.sites({120, 120, 120});
  std::vector<Expert> experts;
  for (const std::string source : {"s0", "s1", "s2"}) {
    Dataset own = from_source(all, source);
    own.schema.classes.clear();
    auto rows = every_index(own.rows.size());
    if (source == "s0") {
      std::erase_if(rows, [&](std::size_t i) { return own.rows.labels[i] != "c2"; });
      own.rows.augmented = {pick(own.rows.values, rows), pick(own.rows.ids, rows)};
    } else if (source == "s1") {
      std::erase_if(rows, [&](std::size_t i) { return own.rows.labels[i] == "c1"; });
      own = subset(own, rows);
      for (std::string& label : own.rows.labels) label[0] = 'C';
    }
    experts.push_back(train_expert(own, source).expert);
    experts.back().origin = source + ".expert";
  }
  return experts;
}

/// An expert over the classes c0 to c3, by the definitions.
struct Opinion {
  Opinion(const Expert& expert, const Dataset& test)
      : p(MatrixXd::Zero(std::ssize(test.rows.labels), 4)), evidence(p) {
    const auto& [hidden, hidden_bias, output, output_bias] = expert.network;
    const MatrixXd v = to_eigen(test.rows.values).rowwise().normalized();
    const MatrixXd units =
        ((v * to_eigen(hidden).transpose()).rowwise() + to_eigen(hidden_bias).row(0)).cwiseMax(0);
    const MatrixXd own = softmax_rows((units * to_eigen(output).transpose()).rowwise() +
                                      to_eigen(output_bias).row(0));
    RowVectorXd seen = rows;
    for (std::size_t k = 0; const std::string& name : expert.summary.classes) {
      const Index c = name[1] - '0';
      p.col(c) = own.col(static_cast<Index>(k));
      rows(c) = static_cast<double>(expert.summary.rows[k]);
      seen(c) = rows(c) + static_cast<double>(expert.summary.copies[k++]);
    }
    for (Index c = 0; c < 4; ++c) {
      if (seen(c) > 0)
        evidence.col(c) = (p.col(c) * (seen.sum() + 4) / (seen(c) + 1)).array().log();
    }
  }

  MatrixXd p;
  MatrixXd evidence;
  RowVectorXd rows = RowVectorXd::Zero(4);
};

class Ensembles : public ::testing::Test {
 protected:
  World world{shape, 1};
  std::vector<Expert> experts = three_experts(world);
  Dataset support = world.sites({90, 90, 90});
};

TEST_F(Ensembles, TheMeanAveragesProbabilitiesByClassName) {
  const Dataset test = world.sites({5, 5, 5});
  MatrixXd expected = MatrixXd::Zero(15, 4);
  for (const Expert& expert : experts) expected += Opinion(expert, test).p / 3;
  const Predictor predictor = fit_ensemble(support, experts, {.combine = Combine::mean});
  EXPECT_LT((to_eigen(predictor.predict(test.rows.values).probabilities) - expected)
                .cwiseAbs()
                .maxCoeff(),
            1e-4);
  EXPECT_EQ(predictor.summary().ranked_rows, 270);
}

TEST_F(Ensembles, SiteAwareLogitsAreThePriorAndTheWeightedEvidence) {
  for (const bool named : {true, false}) {
    Dataset rows = from_source(support, "s1");
    if (!named) rows.rows.sources.clear();
    const Predictor predictor = fit_ensemble(rows, experts, {.guarantee = Guarantee::marginal});
    const EnsembleSummary ensemble = predictor.summary().ensemble.value_or(EnsembleSummary{});
    ASSERT_EQ(ensemble.own_weight.has_value(), named);
    EXPECT_EQ(ensemble.weighing_rows, 30);

    const Dataset test = world.sites({0, 9});
    MatrixXd logits = MatrixXd::Zero(9, 4);
    RowVectorXd counts = RowVectorXd::Ones(4);
    for (std::size_t e = 0; e < 3; ++e) {
      const Opinion opinion(experts[e], test);
      logits += (ensemble.members[e].weight + (e == 1 ? ensemble.own_weight.value_or(0) : 0)) *
                opinion.evidence;
      if (e == 1 || !named) counts += opinion.rows;
    }
    logits.rowwise() += RowVectorXd(counts.array().log());
    EXPECT_LT((to_eigen(predictor.predict(test).probabilities) - softmax_rows(logits))
                  .cwiseAbs()
                  .maxCoeff(),
              1e-4);
  }
}

TEST(Weights, NoSmallChangeImprovesThemAndAHarmfulExpertGetsNone) {
  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  std::vector<Mixture> rows;
  for (std::int32_t i = 0; i < 200; ++i) {
    Mixture& row = rows.emplace_back(Mixture{{0, 0.5, -0.5}, Matrix<double>(3, 3), i % 3});
    for (double& term : row.terms.flat()) term = normal(random);
    for (std::size_t t = 0; const double skill : {1.5, 0.5, -1.0})
      row.terms(t++, row.label) += skill;
  }
  const auto loss = [&](const std::vector<double>& weights) {
    double total = 0;
    for (const double weight : weights) total += (weight - 1.0 / 3) * (weight - 1.0 / 3) / 2;
    for (const Mixture& row : rows) {
      std::vector<double> logits = row.fixed;
      for (std::size_t k = 0; k < 9; ++k) logits[k % 3] += weights[k / 3] * row.terms.flat()[k];
      total += log_sum_exp(logits) - logits[row.label];
    }
    return total;
  };
  const std::vector<double> best = best_weights(rows, 3);
  EXPECT_EQ(best[2], 0);
  for (std::size_t t = 0; t < 3; ++t) {
    for (const double change : {-0.01, 0.01}) {
      std::vector<double> other = best;
      other[t] = std::max(other[t] + change, 0.0);
      EXPECT_GE(loss(other), loss(best));
    }
  }
  EXPECT_THAT(best_weights({}, 4), ::testing::Each(0.25));
}

TEST_F(Ensembles, CoverEachSiteAndASiteWithNoExpertOfItsOwn) {
  for (const Combine combine : every<Combine>()) {
    for (const std::size_t site : {1, 3}) {
      expect_exactly(simulate(
          {},
          [&](World&) {
            const std::size_t rows = combine == Combine::mean ? 19 : 28;  // So that 19 calibrate.
            std::vector<std::size_t> counts(4);
            counts[site] = 20;
            return coverage_of(
                fit_ensemble(world.sites({rows, rows, 0, rows}), experts,
                             {.guarantee = Guarantee::per_source, .combine = combine}),
                world.sites(counts));
          },
          160));
    }
  }
}

TEST(WholeJob, CoversEachClassWithSeveralImagesAPatient) {
  expect_exactly(
      simulate(
          {.width = 16, .patient = 0.5F, .prototypes = false},
          [&](World& world) {
            const Predictor predictor = fit(world.sites({30, 30}, 2), {.solver = Solver::ensemble});
            const Summary& summary = predictor.summary();
            const EnsembleSummary ensemble = summary.ensemble.value_or(EnsembleSummary{});
            EXPECT_EQ(ensemble.trained_rows + ensemble.weighing_rows + summary.ranked_rows, 120);
            return coverage_of(predictor, world.sites({20, 20}), 0.3, {.smooth = true});
          },
          300),
      0.7);
}

TEST_F(Ensembles, DependOnNeitherTheOrderOfExpertsNorTheBatchAndSurviveTheFile) {
  const Dataset test = world.sites({100, 100, 100, 10});
  const FitOptions options{.guarantee = Guarantee::per_source};
  const Prediction expected = fit_ensemble(support, experts, options).predict(test);
  std::swap(experts[0], experts[2]);
  const TemporaryFolder folder;
  fit_ensemble(support, experts, options).save(folder.path / "model.cset");
  const Predictor loaded = Predictor::load(folder.path / "model.cset");
  const ThreadLimit one_thread(1);
  EXPECT_EQ(loaded.predict(test).p_values, expected.p_values);
  for (const std::size_t i : {5, 191, 250, 305}) {
    EXPECT_TRUE(std::ranges::equal(loaded.predict(subset(test, {i})).probabilities.row(0),
                                   expected.probabilities.row(i)));
  }
}

TEST_F(Ensembles, HaveTheClassesOfTheSupportAndOfEveryExpert) {
  support.schema.classes.clear();
  std::ranges::replace(support.rows.labels, "c3", "other");
  for (const Combine combine : every<Combine>()) {
    const Predictor predictor = fit_ensemble(support, experts, {.combine = combine});
    EXPECT_THAT(predictor.classes(), ElementsAre("c0", "c1", "c2", "other", "c3"));
    EXPECT_THAT(describe_rows(predictor.summary()),
                ::testing::IsSupersetOf({HasSubstr("No expert knows these classes: other"),
                                         HasSubstr("no rows of these classes: c3")}));
    Dataset test = world.sites({100, 100, 100});
    std::ranges::replace(test.rows.labels, "c3", "other");
    // One support's coverage: four classes with about 45 rows each vary by 0.025.
    EXPECT_GT(coverage_of(predictor, test), 0.9 - 3.5 * std::hypot(0.025, 0.017));
  }
}

TEST_F(Ensembles, RefuseExpertsThatCannotWorkTogether) {
  const auto refusal_of = [&](const auto& spoil) {
    std::vector<Expert> spoilt = experts;
    Dataset rows = support;
    spoil(spoilt, rows.schema);
    return refusal([&] { fit_ensemble(rows, spoilt); });
  };
  using Many = std::vector<Expert>;
  const EncoderIdentity one{"one", "aaaa", "{}", {""}};
  const EncoderIdentity another{"another", "bbbb", "{}", {""}};
  EXPECT_THAT(refusal_of([](Many& e, Schema&) { e[2] = e[0]; }), HasSubstr("the same expert"));
  EXPECT_THAT(refusal_of([](Many& e, Schema&) { e[2].summary.source = "S0"; }),
              HasSubstr("both experts of the source"));
  EXPECT_THAT(refusal_of([](Many& e, Schema&) { e[1].summary.classes = {"a", "b", "c"}; }),
              AllOf(HasSubstr("s1.expert"), HasSubstr("share no name")));
  EXPECT_THAT(
      refusal_of([&](Many& e, Schema&) {
        e[0].summary.encoder = one;
        e[2].summary.encoder = another;
      }),
      AllOf(HasSubstr("s0.expert: its features are from another encoder"), HasSubstr("s2.expert")));
  EXPECT_THAT(
      refusal_of([&](Many& e, Schema& schema) {
        e[1].summary.encoder = one;
        schema.encoder = another;
      }),
      AllOf(HasSubstr("s1.expert: its features are from another encoder"), HasSubstr("the data")));
}

TEST(Overlap, WithNoRecordTheTrainingRowsAreRefusedAndAMixtureWithThemIsNoticed) {
  World world({.classes = 4, .width = 200, .separation = 0.08F, .prototypes = false}, 3);
  const Dataset all = world.sites({1000, 50});
  const Dataset own = from_source(all, "s0");
  auto [expert, held_back] = train_expert(own, "s0");
  EXPECT_EQ(fit_ensemble(all, {&expert, 1}).summary().rows, 350);
  expert.seen.reset();
  const auto cautions = [&](const Dataset& rows) {
    return describe_cautions(fit_ensemble(rows, {&expert, 1}).summary(), {});
  };
  auto shuffled = every_index(1000);
  std::ranges::shuffle(shuffled, world.random);
  std::vector<std::size_t> seen = shuffled;
  std::erase_if(seen, [&](std::size_t i) { return std::ranges::binary_search(held_back, i); });
  for (const Dataset& rows : {subset(own, shuffled), subset(own, seen), all}) {
    EXPECT_THAT(refusal([&] { cautions(rows); }), HasSubstr("the rows that trained"));
  }
  EXPECT_THAT(cautions(without(own, 0)), ElementsAre(HasSubstr("guarantee does not hold")));
  EXPECT_THAT(cautions(subset(own, held_back)), IsEmpty());

  DatasetSource source(own);
  const Predictor predictor = fit_ensemble(subset(own, held_back), {&expert, 1});
  EXPECT_THAT(refusal([&] { evaluate(predictor, source, {std::vector<double>(4, 0.1)}); }),
              HasSubstr("the rows that trained"));
}

}  // namespace
}  // namespace coverset::testing
