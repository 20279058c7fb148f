// An expert's gradients and steps, against plain versions in double.
#include "helpers/exactness.h"
#include "helpers/twin_heads.h"
#include "kernels/layer.h"
#include "solvers/experts/descent.h"

namespace coverset::testing {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

Matrix<float> random_matrix(std::size_t rows, std::size_t cols, float spread,
                            std::mt19937& random) {
  Matrix<float> matrix(rows, cols);
  std::normal_distribution<float> normal(0, spread);
  for (float& value : matrix.flat()) value = normal(random);
  return matrix;
}

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

/// ConfTr's, as docs/internals/methods.md defines it.
double size_loss(const MatrixXd& log_p, std::span<const std::int32_t> labels, double alpha) {
  const Index half = log_p.rows() / 2;
  double theta = 0;
  for (int halvings = 0; halvings < 55; ++halvings) {
    double below = 0;
    for (Index i = 0; i < half; ++i) below += sigmoid((theta - log_p(i, labels[i])) / 0.1);
    theta += std::ldexp(below < alpha * static_cast<double>(half + 1) ? 32 : -32, -halvings);
  }
  const Eigen::ArrayXd sizes =
      (log_p.bottomRows(log_p.rows() - half).array() - theta).unaryExpr(&sigmoid).rowwise().sum();
  return (sizes - 1).max(0).mean();
}

class Backpropagation : public ::testing::Test {
 protected:
  std::mt19937 random{1};
  Network network{random_matrix(Network::units, 9, 0.3F, random),
                  random_matrix(1, Network::units, 0.3F, random),
                  random_matrix(4, Network::units, 0.2F, random),
                  random_matrix(1, 4, 0.3F, random)};
  Matrix<float> rows = random_matrix(13, 9, 1, random);
  std::vector<std::int32_t> labels{0, 1, 2, 3, 3, 1, 0, 2, 2, 1, 0, 0, 3};
};

TEST_F(Backpropagation, MatchesFiniteDifferences) {
  for (const Loss kind : every<Loss>()) {
    Network gradient = empty_network(9, 4);
    const double reported =
        Backprop().add_gradient(network, rows, labels, {.loss = kind, .alpha = 0.2}, 1, gradient);
    std::vector<MatrixXd> parts(network_parts.size());
    for (std::size_t p = 0; p < parts.size(); ++p)
      parts[p] = to_eigen(network.*network_parts.at(p));
    const auto loss = [&](Loss of) {
      const MatrixXd hidden =
          ((to_eigen(rows) * parts[0].transpose()).rowwise() + parts[1].row(0)).cwiseMax(0);
      const MatrixXd log_p =
          softmax_rows((hidden * parts[2].transpose()).rowwise() + parts[3].row(0)).array().log();
      double total = of == Loss::conftr ? size_loss(log_p, labels, 0.2) : 0;
      for (Index i = 0; const std::int32_t label : labels) total -= log_p(i++, label) / 13;
      return total;
    };
    EXPECT_NEAR(reported, loss(Loss::cross_entropy), 1e-5);
    ASSERT_GT(loss(Loss::conftr), loss(Loss::cross_entropy) + 0.1);
    for (std::size_t p = 0; p < parts.size(); ++p) {
      const MatrixXd actual = to_eigen(gradient.*network_parts.at(p));
      for (Index k = 0; k < actual.size(); k += actual.size() > 200 ? 7 : 1) {
        constexpr double step = 1e-6;
        parts[p](k) += step;
        const double above = loss(kind);
        parts[p](k) -= 2 * step;
        ASSERT_NEAR(actual(k), (above - loss(kind)) / (2 * step), 2e-5)
            << name_of(kind) << ' ' << p << ' ' << k;
        parts[p](k) += step;
      }
    }
  }
}

TEST_F(Backpropagation, StepsAreThoseOfPlainMomentumAcrossRescalings) {
  const ExpertOptions options{.rate = 1e-3};
  Descent descent(network, options);
  Network velocity = empty_network(9, 4);
  const Network start = network;
  for (int step = 0; step < 150; ++step) {
    descent.step(rows, labels);
    Network gradient = empty_network(9, 4);
    Backprop().add_gradient(network, rows, labels, options, 1, gradient);
    for (const auto part : network_parts) {
      for (std::size_t k = 0; float& speed : (velocity.*part).flat()) {
        speed = 0.9F * speed + (gradient.*part).flat()[k];
        (network.*part).flat()[k++] -= 1e-3F * speed;
      }
    }
  }
  for (const auto part : network_parts) {
    const double moved = (to_eigen(network.*part) - to_eigen(start.*part)).norm();
    EXPECT_LT((to_eigen(descent.network.*part) - to_eigen(network.*part)).norm(), 1e-3 * moved);
  }
}

TEST_F(Backpropagation, TheWideLayersProductsAreRightAtAnyShape) {
  for (int trial = 0; trial < 12; ++trial) {
    const Matrix<float> a = random_matrix(1 + random() % 40, 1 + random() % 300, 1, random);
    const Matrix<float> b = random_matrix(1 + random() % 10, a.cols(), 1, random);
    Matrix<float> sparse = random_matrix(a.rows(), b.rows(), 1, random);
    for (float& value : sparse.flat()) value = value < -0.5F || value > 1 ? value : 0;
    on_every_target([&] {
      Matrix<float> dots(a.rows(), b.rows());
      kernels::row_dots(a, b, dots);
      EXPECT_LT((to_eigen(dots) - to_eigen(a) * to_eigen(b).transpose()).cwiseAbs().maxCoeff(),
                1e-4);
      Matrix<float> sum = b;
      kernels::add_sparse_outer_products(0.5F, sparse, a, sum);
      EXPECT_LT((to_eigen(sum) - to_eigen(b) - 0.5 * to_eigen(sparse).transpose() * to_eigen(a))
                    .cwiseAbs()
                    .maxCoeff(),
                1e-4);
    });
  }
}

}  // namespace
}  // namespace coverset::testing
