#include <cmath>

#include "base/blas.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "coverset/threads.h"
#include "fitting/fit.h"
#include "fitting/resolve.h"
#include "grouping/near_copies.h"
#include "helpers/exactness.h"
#include "kernels/cholesky.h"
#include "kernels/product.h"
#include "solvers/geometry.h"

namespace coverset::testing {
namespace {

template <class T>
Matrix<T> random_matrix(std::size_t rows, std::size_t cols, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<T> uniform(-1, 1);
  Matrix<T> matrix(rows, cols);
  for (T& value : matrix.flat()) value = uniform(random);
  return matrix;
}

TEST(Product, IsThePlainSumAtEveryShape) {
  for (const auto& [rows, depth, images] :
       {std::array<std::size_t, 3>{1, 1, 1}, {7, 300, 70}, {12, 256, 17}, {5, 33, 192}}) {
    const auto matrix = random_matrix<float>(rows, depth, 1);
    const auto values = random_matrix<float>(depth, images, 2);
    kernels::Panels<float> in(depth + 2);
    for (std::size_t k = 0; k < depth * images; ++k)
      in(2 + k / images, k % images) = values.flat()[k];
    on_every_target([&] {
      kernels::Panels<float> out(rows + 2);
      kernels::multiply(matrix, in, images, out, 2, 1);
      for (std::size_t t = 0; t < images; ++t) {
        for (std::size_t i = 0; i < rows; ++i) {
          double sum = 0;
          for (std::size_t k = 0; k < depth; ++k) sum += double{matrix(i, k)} * values(k, t);
          ASSERT_NEAR(out(1 + i, t), sum, 2e-5);
        }
        ASSERT_THAT((std::array{out(0, t), out(rows + 1, t)}), ElementsAre(0, 0));
      }
    });
  }
}

TEST(Cholesky, InvertsAndSolvesOverSeveralBlocksAlikeOnAnyThreads) {
  const Matrix<double> kernel = Geometry(random_matrix<float>(900, 8, 1)).kernel();
  Matrix<double> inverse = kernel;
  blas::invert(inverse);
  const Matrix<double> identity = blas::product(kernel, inverse);
  for (std::size_t k = 0; const double value : identity.flat())
    ASSERT_NEAR(value, k++ % 901 == 0 ? 1 : 0, 1e-9);

  auto rows = random_matrix<double>(3, 900, 2);
  const Matrix<double> expected = blas::product(rows, inverse);
  blas::solve(kernel, rows);
  for (std::size_t k = 0; const double value : rows.flat())
    ASSERT_NEAR(value, expected.flat()[k++], 1e-8);

  const ThreadLimit one_thread(1);
  Matrix<double> again = kernel;
  blas::invert(again);
  EXPECT_TRUE(again == inverse);
}

Matrix<double> kernel_between(MatrixView<float> a, MatrixView<float> b) {
  Matrix<double> kernel = blas::dot_products(unit_rows<double>(a), unit_rows<double>(b));
  for (double& value : kernel.flat()) value = 2 - std::sqrt(std::max(2 - 2 * value, 0.0));
  return kernel;
}

TEST(LandmarkRidge, IsItsDefinitionAndKeepsOnlyTheLandmarks) {
  World world({.width = 16}, 1);
  const Dataset training = world.stratified({1700, 1500, 20});
  const Dataset test = world.balanced(3);
  const Predictor predictor =
      fit_split(training, world.balanced(10).rows, {.solver = Solver::landmark_ridge});
  const Training& kept = fitted_of(predictor).saved.training;
  EXPECT_EQ(kept.features.rows(), 2048);
  EXPECT_EQ(std::ranges::count(kept.labels, 2), 20);

  const Matrix<double> at_rows = kernel_between(kept.features, training.rows.values);
  Matrix<double> normal = kernel_between(kept.features, kept.features);
  const Matrix<double> gram = blas::dot_products(at_rows, at_rows);
  for (std::size_t k = 0; k < gram.flat().size(); ++k)
    normal.flat()[k] = gram.flat()[k] + 0.01 * (normal.flat()[k] + (k % 2049 == 0 ? 0.01 : 0));
  Matrix<double> one_hot(3, training.rows.size());
  for (std::size_t i = 0; i < one_hot.cols(); ++i) one_hot(training.rows.labels[i][1] - '0', i) = 1;
  Matrix<double> weights = blas::dot_products(one_hot, at_rows);
  blas::solve(normal, weights);
  Matrix<double> fit = blas::dot_products(kernel_between(test.rows.values, kept.features), weights);

  const TemporaryFolder folder;
  predictor.save(folder.path / "a.cset");
  const Prediction prediction = Predictor::load(folder.path / "a.cset").predict(test);
  for (std::size_t i = 0; i < fit.rows(); ++i) {
    for (std::size_t c = 0; const double rows : {1700, 1500, 20})
      fit(i, c++) *= 5 * std::sqrt(3220 / 3.0 / rows);
    for (std::size_t c = 0; c < 3; ++c)
      EXPECT_NEAR(prediction.probabilities(i, c), std::exp(fit(i, c) - log_sum_exp(fit.row(i))),
                  1e-3);
  }
}

TEST(LandmarkRidge, IsChosenOnlyPastRidgesLimit) {
  const auto chosen = [](std::size_t rows, const FitOptions& options = {}) {
    return resolve_options({.width = 2}, rows, options);
  };
  EXPECT_EQ(chosen(1000).solver, Solver::ridge);
  EXPECT_EQ(chosen(limits::ridge_rows + 1).solver, Solver::landmark_ridge);
  EXPECT_EQ(chosen(limits::ridge_rows + 1).procedure, Procedure::split);
  EXPECT_EQ(chosen(limits::ridge_rows + 1, {.procedure = Procedure::full}).solver, Solver::ridge);
  EXPECT_NO_THROW(check_support({.width = 2}, 1'000'000, {}));
  EXPECT_THAT(refusal([] { check_support({.width = 2}, 1'000'001, {}); }), HasSubstr("1000000"));
  EXPECT_THAT(refusal<OptionError>([&] {
                chosen(10, {.solver = Solver::landmark_ridge, .procedure = Procedure::full});
              }),
              HasSubstr("works only with"));
}

TEST(NearCopies, AreNearlyAllFoundWithoutComparingEveryPair) {
  constexpr std::size_t pairs = 1500;
  auto rows = random_matrix<float>(2 * pairs, 64, 1);
  // 0.17 of the median distance apart, where 0.2 is the limit.
  for (std::size_t k = 0; k < pairs * 64; ++k)
    rows.flat()[pairs * 64 + k] = rows.flat()[k] + 0.22F * rows.flat()[pairs * 64 + k];
  const auto order = every_index(rows.rows());
  const auto exact = near_copy_clusters(rows, order, true);
  const auto quick = near_copy_clusters(rows, order, false);
  double joined = 0;
  double missed = 0;
  for (std::size_t i = 0; i < pairs; ++i) {
    const bool together = exact[i] == exact[pairs + i];
    joined += together ? 1 : 0;
    missed += together != (quick[i] == quick[pairs + i]) ? 1 : 0;
  }
  EXPECT_GT(joined, 0.9 * pairs);
  EXPECT_LT(missed, joined / 200);
}

}  // namespace
}  // namespace coverset::testing
