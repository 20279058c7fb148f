#include "data/findings.h"

#include "base/vectors.h"
#include "helpers/exactness.h"
#include "helpers/simulation.h"

namespace coverset::testing {
namespace {

const std::vector<std::string>& finding_names() {
  static const std::vector<std::string> names{"a", "b", "c"};
  return names;
}

struct Films {
  /// A finding moves its own feature. Each film of a patient has its own findings, and their
  /// offset.
  Films(std::size_t patients, std::size_t each, double uncertain, std::mt19937_64& random)
      : marks(patients * each, 3), data{{.width = 16, .classes = finding_names()}} {
    std::normal_distribution<float> normal;
    std::vector<float> offset(data.schema.width);
    for (std::size_t i = 0; i < marks.rows(); ++i) {
      if (i % each == 0) std::ranges::generate(offset, [&] { return 2 + normal(random); });
      std::vector<float> row = offset;
      for (float& value : row) value += 0.4F * normal(random);
      for (std::size_t k = 0; k < 3; ++k) {
        marks(i, k) =
            std::bernoulli_distribution(0.5 - 0.12 * static_cast<double>(k))(random) ? 1 : 0;
        row[k] += marks(i, k);
        if (std::bernoulli_distribution(uncertain)(random)) marks(i, k) = mark::uncertain;
      }
      append_row(data.rows, row, findings_text(marks.row(i), finding_names()));
      data.rows.groups.push_back(std::to_string(i / each));
      data.rows.sources.emplace_back(i / each % 2 == 0 ? "north" : "south");
    }
  }

  /// One finding as two classes, without the rows on which it is uncertain.
  Dataset alone(std::size_t k) const {
    Dataset two = data;
    two.schema.classes = {"yes", "no"};
    auto certain = every_index(marks.rows());
    std::erase_if(certain, [&](std::size_t i) { return marks(i, k) == mark::uncertain; });
    for (const std::size_t i : certain)
      two.rows.labels[i] = two.schema.classes[marks(i, k) == 1 ? 0 : 1];
    return subset(two, certain);
  }

  Matrix<float> marks;
  Dataset data;
};

void expect_as_two_classes(const Films& support, const Dataset& test, const FitOptions& options) {
  const Predictor predictor = fit(support.data, options);
  for (std::size_t k = 0; k < 3; ++k) {
    const Predictor two = fit(support.alone(k), options);
    ASSERT_EQ(two.summary().jackknifed_bins, 0);
    const Prediction expected = two.predict(test.rows.values, {}, test.rows.sources);
    on_every_target([&] {
      const Prediction found = predictor.predict(test);
      for (std::size_t i = 0; i < found.size(); ++i) {
        EXPECT_NEAR(found.p_values(i, k), expected.p_values(i, 0), rounding) << k;
        EXPECT_NEAR(found.class_p_values(i, 3 + k), expected.p_values(i, 1), rounding) << k;
      }
    });
  }
}

TEST(Findings, EachIsItsOwnTwoClassPredictor) {
  std::mt19937_64 random(1);
  const Dataset test = Films(6, 1, 0, random).data;
  expect_as_two_classes(Films(30, 1, 0, random), test, {});
  expect_as_two_classes(Films(40, 1, 0.2, random), test,
                        {.guarantee = Guarantee::per_class_and_source});
  expect_as_two_classes(Films(40, 1, 0.6, random), test, {});
  expect_as_two_classes(Films(70, 2, 0.3, random), test, {});
}

TEST(Findings, EachWeighsTheBlocksByItsOwnLabels) {
  std::mt19937_64 random(2);
  const Dataset test = Films(6, 1, 0, random).data;
  const auto in_blocks = [&](std::size_t patients, std::size_t each, double uncertain) {
    Films films(patients, each, uncertain, random);
    films.data.schema.blocks = {2, 6, 8};
    return films;
  };
  const Films plain = in_blocks(60, 1, 0);
  expect_as_two_classes(plain, test, {});
  expect_as_two_classes(in_blocks(40, 1, 0.2), test, {});
  expect_as_two_classes(in_blocks(40, 1, 0.6), test, {});
  expect_as_two_classes(in_blocks(70, 2, 0.3), test, {});
  const Predictor predictor = fit(plain.data);
  for (std::size_t k = 0; k < 3; ++k) {
    const Predictor two = fit(plain.alone(k));
    EXPECT_THAT(predictor.summary().block_weights[k],
                ::testing::Pointwise(::testing::DoubleNear(1e-3), two.summary().block_weights[0]));
  }
}

TEST(Findings, OwnProbabilitiesAreRankedAmongPositivesAndAmongNegatives) {
  Dataset support{{.content = Content::probabilities, .width = 2, .classes = {"a", "b"}}};
  for (int k = 1; k <= 9; ++k) {
    const float p = 0.05F * static_cast<float>(k);
    append_row(support.rows, std::array{0.5F + p, 1.0F}, k <= 4 ? "a|b" : "a|b?");
    append_row(support.rows, std::array{p, 0.0F}, "No Finding");
  }
  const Predictor predictor = fit(support);
  const Prediction found =
      predictor.predict(matrix_of({{0.62F, 0.0F}, {0.5F, 1.0F}, {0.1F, 0.5F}}));
  EXPECT_THAT(found.class_p_values.row(0), ElementsAre(0.3, 0.2, 0.1, 1));
  const SetRule rule{predictor.summary().rates(Alpha::parse("0.1,b=0.2"))};
  EXPECT_THAT(found.set(0, rule).labels, ElementsAre(0));
  EXPECT_THAT(found.present(0, rule).labels, ElementsAre(0));
  EXPECT_THAT(found.flags(1, found.set(1, rule)), ElementsAre("empty"));
  EXPECT_THAT(found.set(2, rule).labels, IsEmpty());
  EXPECT_EQ(found.decision(2, found.set(2, rule)), Prediction::review);
}

Estimate kept_share(const FitOptions& options, std::size_t each, bool together) {
  const auto trial = [&](World& world) {
    const Predictor predictor =
        quick_fit(Films(together ? 130 : 50, each, 0.1, world.random).data, options);
    const Films test(60, 1, 0, world.random);
    DatasetSource rows(test.data);
    const Evaluation result = evaluate(predictor, rows, {predictor.summary().rates(options.alpha)},
                                       {}, {}, GroupNames::independent);
    return together ? result.overall.coverage : result.by_finding[2].sensitivity.value;
  };
  return simulate({}, trial, together ? 60 : 150);
}

TEST(Findings, TheRarestKeepsItsSensitivityThoughPatientsRepeat) {
  expect_covers(kept_share({}, 3, false));
  expect_covers(kept_share({.procedure = Procedure::split}, 3, false));
}

TEST(Findings, OneRateCanHoldForAllOfAnImages) {
  expect_falls_short(kept_share({.alpha = {0.13}}, 1, true));
  expect_covers(kept_share({.alpha = {0.13}, .all_findings = true}, 1, true));
}

TEST(Findings, EverySolverThatTakesThemLearnsThemAndSavesThem) {
  std::mt19937_64 random(2);
  const Films support(200, 1, 0.1, random);
  const Dataset test = Films(5, 1, 0, random).data;
  const TemporaryFolder folder;
  for (const FitOptions& options :
       std::vector<FitOptions>{{}, {.solver = Solver::landmark_ridge}, {.confidence = 0.9}}) {
    const Predictor fitted = fit(support.data, options);
    EXPECT_GT(fitted.summary().left_out_accuracy, 0.6);
    fitted.save(folder.path / "a.cset");
    const Prediction before = fitted.predict(test);
    const Prediction after = Predictor::load(folder.path / "a.cset").predict(test);
    EXPECT_THAT(after.class_p_values.flat(),
                ::testing::ElementsAreArray(before.class_p_values.flat()));
  }
}

}  // namespace
}  // namespace coverset::testing
