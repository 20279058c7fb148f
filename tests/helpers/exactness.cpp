#include "helpers/exactness.h"

#include <algorithm>

#include "base/draws.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "helpers/twin.h"
#include "solvers/solver.h"

namespace coverset::testing {
namespace {

constexpr double tie_tolerance = 1e-3;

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

Matrix<double> without_gaps(const Matrix<double>& p) {
  Matrix<double> filled = p;
  for (std::size_t i = 0; i < p.rows(); ++i) {
    for (std::size_t y = 0; y < p.cols(); ++y) {
      filled(i, y) =
          std::min(std::ranges::max(p.row(i).first(y + 1)), std::ranges::max(p.row(i).subspan(y)));
    }
  }
  return filled;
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
  const double tolerance =
      options.solver == Solver::zero_shot || probe_of(options) ? tie_tolerance / 10 : tie_tolerance;
  const auto twin = [&](double with_tolerance, bool smooth) {
    Matrix<double> table = tabulate(refits, [&](std::size_t i, std::size_t y) {
      const auto row = test.rows.values.row(i);
      return twin_p_value(refits[i][y], support, row, y, options, with_tolerance,
                          smooth ? random_uniform(row, 7, Purpose::smoothing) : 1,
                          test.rows.sources.empty() ? "" : test.rows.sources[i]);
    });
    return options.ordered.empty() ? table : without_gaps(table);
  };
  const auto least = twin(0, false);
  const auto most = twin(2 * tolerance, false);
  const auto plain = twin(tolerance, false);
  const auto smoothed = twin(tolerance, true);
  on_every_target([&] {
    const Predictor predictor = quick_fit(support, options);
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
    const Prediction prediction = quick_fit(support, options).predict(test);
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

}  // namespace

void expect_exact(const Dataset& support, const Dataset& test, FitOptions options,
                  const std::vector<Score>& scores) {
  ASSERT_EQ(quick_fit(support, options).summary().joined_rows, 0)
      << "the twin knows only named groups";
  const Refits refits = refit_all(support, test, options);
  expect_point_predictions(refits, support, test, options);
  for (const Score score : scores) {
    for (const Guarantee guarantee : every<Guarantee>()) {
      if (is_by_source(guarantee) == support.rows.sources.empty()) continue;
      options.score = score;
      options.ordered =
          score == Score::ordinal ? support.schema.classes : std::vector<std::string>();
      options.guarantee = guarantee;
      expect_p_values(refits, support, test, options);
    }
  }
}

void expect_exact(const WorldShape& shape, const FitOptions& options,
                  const std::vector<Score>& scores) {
  World world(shape, 1);
  std::vector<std::size_t> counts(shape.classes, 4);
  counts[0] = 9;
  const Dataset support = world.stratified(counts);
  expect_exact(support, world.sample(19, std::vector<double>(shape.classes, 1)), options, scores);
}

void expect_every_rank_once(const Dataset& all, const FitOptions& options) {
  SCOPED_TRACE(name_for(options));
  const auto labels = label_indices(all.schema, all.rows, all.schema.classes);
  const auto bin =
      options.guarantee == Guarantee::marginal ? std::ssize(labels) : std::ranges::count(labels, 0);
  std::vector<double> ranks;
  ranks.reserve(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const Prediction held_out = quick_fit(without(all, i), options).predict(subset(all, {i}));
    ranks.push_back(static_cast<double>(bin) * held_out.p_values(0, labels[i]));
  }
  for (auto begin = ranks.begin(); begin != ranks.end(); begin += bin) {
    std::sort(begin, begin + bin);
    for (std::ptrdiff_t r = 0; r < bin; ++r)
      EXPECT_NEAR(begin[r], static_cast<double>(r + 1), rounding);
  }
}

}  // namespace coverset::testing
