// Kernel ridge on one-hot labels, with k(a, b) = 2 - |a - b|. The symbols are those of
// docs/methods.md. Everything here is in double, and is rounded once for the kernels.
#include "kernels/ridge.h"

#include <cmath>
#include <numbers>

#include "coverset/limits.h"
#include "data/fail.h"
#include "data/memory.h"
#include "data/vectors.h"
#include "kernels/blas.h"
#include "solvers/solver.h"

namespace coverset {
namespace {

namespace ridge = kernels::ridge;

/// Y - m, from the zero-shot logits z, which may have no columns.
Matrix<double> targets_of(const Training& training, const Matrix<double>& z) {
  Matrix<double> targets(training.labels.size(), training.classes);
  for (std::size_t i = 0; i < targets.rows(); ++i) {
    if (!z.empty()) {
      const double top = std::ranges::max(z.row(i));
      double total = 0;
      for (std::size_t c = 0; c < z.cols(); ++c) {
        total += targets(i, c) = std::exp(ridge::prior_sharpness * (z(i, c) - top));
      }
      for (double& target : targets.row(i)) target *= -ridge::prior_weight / total;
    }
    targets(i, training.labels[i]) += 1;
  }
  return targets;
}

Matrix<double> transposed(const Matrix<double>& matrix) {
  Matrix<double> result(matrix.cols(), matrix.rows());
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    for (std::size_t j = 0; j < matrix.cols(); ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

class Ridge final : public Model {
 public:
  Ridge(const Training& training, const FitOptions& options) {
    Matrix<double> unit = unit_rows<double>(training.features);
    const Matrix<double> prototypes = unit_rows<double>(training.prototypes);
    zero_shot_ = blas::dot_products(unit, prototypes);
    for (double& logit : zero_shot_.flat()) logit *= training.logit_scale;
    tables_.scale = static_cast<float>(training.logit_scale * std::numbers::log2e);
    tables_.labels = training.labels;
    balance_classes(training);
    centre(unit, prototypes);

    const Matrix<double> inverse = invert_kernel(unit);
    const Matrix<double> targets = targets_of(training, zero_shot_);
    const Matrix<double> coefficients = blas::product(inverse, targets);
    tables_.targets = stacked(targets);
    tables_.solver = stacked(inverse, transposed(coefficients));
    if (options.procedure == Procedure::full) leave_groups_out(training, inverse, coefficients);
  }

  kernels::Tile make_tile() const override {
    kernels::Tile tile(tables_.centre.size(), tables_.solver.rows(), tables_.class_balance.size());
    tile.solved = tile.products;
    return tile;
  }

  bool predict(MatrixView<float> rows, kernels::Tile& tile) const override {
    if (!kernels::normalise(rows, tables_.centre, tile)) return false;
    blas::multiply_transposed(tables_.vectors, tile.unit, tile.products);
    kernels::ridge_differences(tables_, tile);
    blas::multiply(tables_.solver, tile.products, tile.unit.rows(), tile.solved);
    kernels::ridge_logits(tables_, tile);
    kernels::softmax(tile);
    return true;
  }

  bool has_novelty() const override { return true; }

  void sweep(const kernels::Sweep& sweep, kernels::Tile& tile,
             Matrix<std::int32_t>& counts) const override {
    kernels::ridge_sweep(tables_, sweep, tile, counts);
  }

  HeldOut left_out() const override {
    HeldOut held{Matrix<double>(tables_.residuals.rows(), tables_.residuals.cols()), {}};
    std::vector<double> point(held.logits.cols());
    for (std::size_t i = 0; i < held.logits.rows(); ++i) {
      for (std::size_t c = 0; c < point.size(); ++c) {
        held.logits(i, c) = left_out_logit(i, c, 1);
        point[c] = left_out_logit(i, c, tables_.class_balance[c]);
      }
      held.best.push_back(index_of_largest(std::span(point)));
    }
    return held;
  }

 private:
  double left_out_logit(std::size_t i, std::size_t c, double balance) const {
    const double fit = (std::cmp_equal(c, tables_.labels[i]) ? 1.0 : 0.0) - tables_.residuals(i, c);
    const double offset = zero_shot_.empty() ? 0 : ridge::offset_weight * zero_shot_(i, c);
    return ridge::gain * balance * fit + offset;
  }

  void balance_classes(const Training& training) {
    std::vector<double> counts(training.classes);
    for (const std::int32_t label : training.labels) ++counts[label];
    const double mean = static_cast<double>(training.labels.size()) /
                        static_cast<double>(std::ssize(counts) - std::ranges::count(counts, 0));
    for (const double count : counts) {
      tables_.class_balance.push_back(count == 0 ? 1 : static_cast<float>(std::sqrt(mean / count)));
    }
  }

  void centre(Matrix<double>& unit, const Matrix<double>& prototypes) {
    const Matrix<double> averager(1, unit.rows(), 1 / static_cast<double>(unit.rows()));
    Matrix<double> mean = blas::product(averager, unit);
    for (double& value : mean.flat()) value = tables_.centre.emplace_back(value);
    for (std::size_t i = 0; i < unit.rows(); ++i) {
      for (std::size_t k = 0; k < unit.cols(); ++k) unit(i, k) -= mean(0, k);
      tables_.norms.push_back(static_cast<float>(squared_length(unit.row(i))));
    }
    const Matrix<float> cosines = stacked(blas::dot_products(mean, prototypes));
    tables_.centre_cosines.assign(cosines.flat().begin(), cosines.flat().end());
    tables_.vectors = stacked(unit, prototypes);
  }

  /// A = inverse(K + lambda I), in the place of the Gram matrix.
  Matrix<double> invert_kernel(const Matrix<double>& unit) {
    const std::size_t rows = unit.rows();
    Matrix<double> kernel = blas::gram(unit);
    std::vector<double> norms(rows);
    for (std::size_t i = 0; i < rows; ++i) norms[i] = kernel(i, i);
    tables_.distances = Matrix<float>::uninitialised(rows, rows);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t j = 0; j < rows; ++j) {
        const double distance = std::sqrt(std::max(norms[i] + norms[j] - 2 * kernel(i, j), 0.0));
        tables_.distances(i, j) = static_cast<float>(distance);
        kernel(i, j) = 2 - distance;
      }
      kernel(i, i) += ridge::lambda;
    }
    blas::invert(kernel);
    return kernel;
  }

  /// B_g = inverse(A_gg) and e = B a.
  void leave_groups_out(const Training& training, const Matrix<double>& inverse,
                        const Matrix<double>& coefficients) {
    const std::size_t rows = inverse.rows();
    tables_.residuals = tables_.left_out = Matrix<float>(rows, training.classes);
    for (std::size_t begin = 0, end = 0; begin < rows; begin = end) {
      while (end < rows && training.groups[end] == training.groups[begin]) ++end;
      const std::size_t size = end - begin;
      Matrix<double> block(size, size);
      for (std::size_t r = 0; r < size; ++r) {
        std::ranges::copy(inverse.row(begin + r).subspan(begin, size), block.row(r).begin());
      }
      blas::invert(block);
      const auto residuals = stacked(blas::product(block, coefficients.view().slice(begin, size)));
      std::ranges::copy(residuals.flat(), &tables_.residuals(begin, 0));
      tables_.blocks.insert(tables_.blocks.end(), block.flat().begin(), block.flat().end());
      tables_.group_ends.push_back(end);
      tables_.largest_group = std::max(tables_.largest_group, size);
    }
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t c = 0; c < training.classes; ++c) {
        tables_.left_out(i, c) = static_cast<float>(left_out_logit(i, c, 1) * std::numbers::log2e);
      }
    }
  }

  Matrix<double> zero_shot_;  // z of the training rows; empty without prototypes.
  kernels::RidgeTables tables_;
};

std::unique_ptr<Model> fit_ridge(const Training& training, const FitOptions& options) {
  return std::make_unique<Ridge>(training, options);
}

void check_ridge_size(const Schema& schema, std::size_t rows) {
  constexpr std::string_view instead =
      "Use --solver ss-text with --prompts, or --procedure split, which trains on half of the "
      "rows, or a random sample of the groups";
  if (rows > limits::ridge_rows) {
    fail("{}: ridge inverts an N x N matrix, and N = {} passes its limit of {}. {}", schema.origin,
         rows, limits::ridge_rows, instead);
  }
  // A in double and in float, the distances, and the features in their several forms.
  const std::size_t needed = 16 * rows * rows + 24 * rows * schema.width;
  if (needed > memory_limit()) {
    fail("{}: ridge's N x N matrices need {} MB at N = {}, and this process may use {} MB. {}",
         schema.origin, needed >> 20, rows, memory_limit() >> 20, instead);
  }
}

}  // namespace

const SolverRule ridge_rule{
    .fit = fit_ridge, .check_size = check_ridge_size, .trains = true, .leaves_groups_out = true};

}  // namespace coverset
