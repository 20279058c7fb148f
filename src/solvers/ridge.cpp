// Kernel ridge on one-hot labels, with k(a, b) = 2 - |a - b|. The symbols are those of
// docs/methods.md. Everything here is in double, and is rounded once for the kernels.
#include "kernels/ridge.h"
#include "data/checkpoint.h"

#include <cmath>
#include <numbers>

#include "coverset/limits.h"
#include "data/fail.h"
#include "data/memory.h"
#include "data/vectors.h"
#include "kernels/blas.h"
#include "solvers/solver.h"
#include "solvers/zero_shot.h"

namespace coverset {
namespace {

namespace ridge = kernels::ridge;

/// The training rows in the forms that both solving and predicting need.
struct Geometry {
  explicit Geometry(const Training& training)
      : centred(unit_rows<double>(training.features)),
        prototypes(unit_rows<double>(training.prototypes)),
        zero_shot(zero_shot_logits(centred, training.prototypes, training.logit_scale)),
        targets(centred.rows(), training.classes) {
    const std::size_t rows = centred.rows();
    centre = blas::product(Matrix<double>(1, rows, 1 / static_cast<double>(rows)), centred);
    for (double& value : centre.flat()) value = static_cast<float>(value);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t k = 0; k < centred.cols(); ++k) centred(i, k) -= centre(0, k);
      norms.push_back(squared_length(centred.row(i)));
      if (!zero_shot.empty()) subtract_prior(i);
      targets(i, training.labels[i]) += 1;
    }
    for (std::size_t i = 1; i <= rows; ++i) {
      if (i == rows || training.groups[i] != training.groups[i - 1]) group_ends.push_back(i);
    }
  }

  void subtract_prior(std::size_t i) {
    const double top = std::ranges::max(zero_shot.row(i));
    double total = 0;
    for (std::size_t c = 0; c < targets.cols(); ++c) {
      total += targets(i, c) = std::exp(ridge::prior_sharpness * (zero_shot(i, c) - top));
    }
    for (double& target : targets.row(i)) target *= -ridge::prior_weight / total;
  }

  /// In strips, so that the float form takes no N x N matrix of doubles.
  template <class T>
  Matrix<T> distances() const {
    constexpr std::size_t strip = 128;
    const MatrixView<double> rows = centred;
    Matrix<T> result(rows.rows, rows.rows);
    for (std::size_t first = 0; first < rows.rows; first += strip) {
      checkpoint();
      const std::size_t end = std::min(first + strip, rows.rows);
      const auto dots = blas::dot_products(rows.slice(0, end), rows.slice(first, end - first));
      for (std::size_t j = 0; j < end; ++j) {
        for (std::size_t i = std::max(first, j + 1); i < end; ++i) {
          const double squared = norms[i] + norms[j] - 2 * dots(j, i - first);
          result(i, j) = result(j, i) = static_cast<T>(std::sqrt(std::max(squared, 0.0)));
        }
      }
    }
    return result;
  }

  Matrix<double> centred;
  Matrix<double> prototypes;
  Matrix<double> zero_shot;  // z; empty without prototypes.
  Matrix<double> targets;    // Y - m.
  Matrix<double> centre;
  std::vector<double> norms;
  std::vector<std::size_t> group_ends;
};

std::size_t block_entries(std::span<const std::size_t> group_ends) {
  std::size_t entries = 0;
  for (std::size_t begin = 0; const std::size_t end : group_ends) {
    entries += (end - begin) * (end - begin);
    begin = end;
  }
  return entries;
}

/// A = inverse(K + lambda I), a = A (Y - m), B_g = inverse(A_gg) and e = B a.
Solution solve_ridge(const Training& training, const FitOptions& /*options*/) {
  const Geometry geometry(training);
  Matrix<double> inverse = geometry.distances<double>();
  for (double& value : inverse.flat()) value = 2 - value;
  for (std::size_t i = 0; i < inverse.rows(); ++i) inverse(i, i) += ridge::lambda;
  blas::invert(inverse);
  const Matrix<double> coefficients = blas::product(inverse, geometry.targets);

  Solution solution;
  solution["inverse"] = stacked(inverse, transposed<double>(coefficients));
  auto& residuals = solution["residuals"] = Matrix<float>(inverse.rows(), training.classes);
  auto& blocks = solution["blocks"] = Matrix<float>(1, block_entries(geometry.group_ends));
  float* next_block = blocks.data();
  for (std::size_t begin = 0; const std::size_t end : geometry.group_ends) {
    const std::size_t size = end - begin;
    Matrix<double> block(size, size);
    for (std::size_t r = 0; r < size; ++r) {
      std::ranges::copy(inverse.row(begin + r).subspan(begin, size), block.row(r).begin());
    }
    blas::invert(block);
    const Matrix<double> e = blas::product(block, coefficients.view().slice(begin, size));
    std::ranges::copy(e.flat(), &residuals(begin, 0));
    next_block = std::ranges::copy(block.flat(), next_block).out;
    begin = end;
  }
  return solution;
}

class Ridge final : public OneColumnModel {
 public:
  explicit Ridge(const Training& training) {
    const Geometry geometry(training);
    const std::size_t rows = training.labels.size();
    tables_.solver = training.solved("inverse", rows + training.classes, rows);
    tables_.residuals = training.solved("residuals", rows, training.classes);
    tables_.blocks = training.solved("blocks", 1, block_entries(geometry.group_ends)).row(0);

    const auto cosines = blas::dot_products(geometry.centre, geometry.prototypes);
    tables_.centre.assign(geometry.centre.flat().begin(), geometry.centre.flat().end());
    tables_.centre_cosines.assign(cosines.flat().begin(), cosines.flat().end());
    tables_.vectors = stacked(geometry.centred, geometry.prototypes);
    tables_.norms.assign(geometry.norms.begin(), geometry.norms.end());
    tables_.scale = static_cast<float>(training.logit_scale * std::numbers::log2e);
    tables_.distances = geometry.distances<float>();
    tables_.targets = stacked(geometry.targets);
    tables_.labels = training.labels;
    tables_.group_ends = geometry.group_ends;
    for (std::size_t begin = 0; const std::size_t end : geometry.group_ends) {
      tables_.largest_group = std::max(tables_.largest_group, end - std::exchange(begin, end));
    }
    balance_classes(training);

    zero_shot_ = geometry.zero_shot;
    tables_.left_out = Matrix<float>(rows, training.classes);
    for (std::size_t i = 0; i < rows; ++i) {
      for (std::size_t c = 0; c < training.classes; ++c) {
        tables_.left_out(i, c) = static_cast<float>(left_out_logit(i, c, 1) * std::numbers::log2e);
      }
    }
  }

  kernels::Tile make_tile() const override {
    kernels::Tile tile(tables_.centre.size(), tables_.solver.rows, tables_.class_balance.size());
    tile.solved = tile.products;
    return tile;
  }

  bool predict(MatrixView<float> rows, kernels::Tile& tile) const override {
    if (!kernels::normalise(rows, tables_.centre, tile)) return false;
    kernels::multiply_units(tables_.vectors, tile);
    kernels::ridge_differences(tables_, tile);
    kernels::multiply_products(tables_.solver, tile);
    kernels::ridge_logits(tables_, tile);
    kernels::softmax(tile);
    return true;
  }

  bool has_novelty() const override { return true; }

  std::vector<double> own_novelty() const override {
    std::vector<double> variances;
    const float* block = tables_.blocks.data();
    for (const std::size_t end : tables_.group_ends) {
      const std::size_t size = end - variances.size();
      for (std::size_t r = 0; r < size; ++r) variances.push_back(block[r * size + r]);
      block += size * size;
    }
    return variances;
  }

  void sweep(const kernels::Sweep& sweep, kernels::Tile& tile,
             Matrix<std::int32_t>& counts) const override {
    kernels::ridge_sweep(tables_, sweep, tile, counts);
  }

  HeldOut left_out(Guarantee /*guarantee*/) const override {
    HeldOut held{Matrix<double>(tables_.residuals.rows, tables_.residuals.cols), {}};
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
    const double fit =
        (std::cmp_equal(c, tables_.labels[i]) ? 1.0 : 0.0) - tables_.residuals.row(i)[c];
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

  Matrix<double> zero_shot_;  // z of the training rows; empty without prototypes.
  kernels::RidgeTables tables_;
};

std::unique_ptr<Model> make_ridge(const Training& training, const FitOptions& /*options*/) {
  return std::make_unique<Ridge>(training);
}

void check_ridge_size(const Schema& schema, std::size_t rows) {
  constexpr std::string_view instead =
      "Use --solver ss-text with --prompts, or --procedure split, which trains on half of the "
      "rows, or a random sample of the groups";
  if (rows > limits::ridge_rows) {
    fail("{}: ridge inverts an N x N matrix, and N = {} passes its limit of {}. {}", schema.origin,
         rows, limits::ridge_rows, instead);
  }
  // A in double and in float, room for the groups' blocks, and the features in their several forms.
  const std::size_t needed = 16 * rows * rows + 24 * rows * schema.width;
  if (needed > memory_limit()) {
    fail("{}: ridge's N x N matrices need {} MB at N = {}, and this process may use {} MB. {}",
         schema.origin, needed >> 20, rows, memory_limit() >> 20, instead);
  }
}

}  // namespace

const SolverRule ridge_rule{.model = make_ridge,
                            .solve = solve_ridge,
                            .check_size = check_ridge_size,
                            .trains = true,
                            .leaves_groups_out = true};

}  // namespace coverset
