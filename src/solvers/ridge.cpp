// Kernel ridge on one-hot labels, with k(a, b) = 2 - |a - b|. The symbols are those of
// docs/internals/methods.md. Everything here is in double, and is rounded once for the kernels.
#include "kernels/ridge.h"

#include <oneapi/tbb/enumerable_thread_specific.h>

#include <cmath>
#include <numbers>

#include "base/blas.h"
#include "base/fail.h"
#include "base/memory.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "kernels/cholesky.h"
#include "kernels/product.h"
#include "solvers/geometry.h"
#include "solvers/ridge_ranked.h"
#include "solvers/solver.h"
#include "solvers/zero_shot.h"

namespace coverset {
namespace {

namespace ridge = kernels::ridge;

/// Y - m.
Matrix<double> targets_of(const Training& training, const Matrix<double>& zero_shot) {
  Matrix<double> targets(training.labels.size(), training.classes);
  for (std::size_t i = 0; i < targets.rows(); ++i) {
    if (!zero_shot.empty()) {
      const double top = std::ranges::max(zero_shot.row(i));
      double total = 0;
      for (std::size_t c = 0; c < targets.cols(); ++c)
        total += targets(i, c) = std::exp(ridge::prior_sharpness * (zero_shot(i, c) - top));
      for (double& target : targets.row(i)) target *= -ridge::prior_weight / total;
    }
    training.for_classes_of(i, [&](std::size_t c) { targets(i, c) += 1; });
  }
  return targets;
}

/// z. Empty without prototypes.
Matrix<double> zero_shot_of(const Training& training) {
  if (training.prototypes.empty()) return {};
  return zero_shot_logits(unit_rows<double>(training.features), training.prototypes,
                          training.logit_scale);
}

std::vector<std::size_t> group_ends_of(std::span<const std::int32_t> groups) {
  std::vector<std::size_t> ends;
  for (std::size_t i = 1; i <= groups.size(); ++i) {
    if (i == groups.size() || groups[i] != groups[i - 1]) ends.push_back(i);
  }
  return ends;
}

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
  const auto group_ends = group_ends_of(training.groups);
  Matrix<double> inverse = Geometry(training.features).kernel();
  blas::invert(inverse);
  const Matrix<double> coefficients =
      blas::product(inverse, targets_of(training, zero_shot_of(training)));

  Solution solution;
  solution["inverse"] = stacked(inverse, transposed<double>(coefficients));
  auto& residuals = solution["residuals"] = Matrix<float>(inverse.rows(), training.classes);
  auto& blocks = solution["blocks"] = Matrix<float>(1, block_entries(group_ends));
  float* next_block = blocks.data();
  for (std::size_t begin = 0; const std::size_t end : group_ends) {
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

std::vector<double> own_variances(const Training& training) {
  const auto group_ends = group_ends_of(training.groups);
  const float* block = training.solved("blocks", 1, block_entries(group_ends)).data;
  std::vector<double> variances;
  for (const std::size_t end : group_ends) {
    const std::size_t size = end - variances.size();
    for (std::size_t r = 0; r < size; ++r) variances.push_back(block[r * size + r]);
    block += size * size;
  }
  return variances;
}

using Chunks = tbb::enumerable_thread_specific<kernels::Chunk>;

class ThinnedSweeper final : public Sweeper {
 public:
  ThinnedSweeper(ThinnedRidge fit, Chunks& chunks) : fit_(std::move(fit)), chunks_(chunks) {}

  void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
             kernels::Panels<std::int32_t>& counts) const override {
    kernels::Chunk& part = chunks_.local();
    kernels::ridge_remove(fit_.removal, chunk, part);
    kernels::ridge_sweep(fit_.ranked, sweep, part, counts);
  }

 private:
  ThinnedRidge fit_;
  Chunks& chunks_;
};

class Ridge final : public GroupModel {
 public:
  Ridge(const Training& training, const FitOptions& options)
      : full_(options.procedure == Procedure::full),
        zero_shot_(zero_shot_of(training)),
        findings_(training.marks.cols() > 0),
        part_chunks_([this, classes = findings_ ? 2 : training.classes] {
          return chunk_for(tables_.rows(), classes);
        }) {
    const Geometry geometry(training.features);
    const std::size_t rows = training.labels.size();
    tables_.group_ends = group_ends_of(training.groups);
    tables_.ranked_groups = tables_.group_ends.size() - training.unranked;
    tables_.solver = training.solved("inverse", rows + training.classes, rows);
    tables_.blocks = training.solved("blocks", 1, block_entries(tables_.group_ends)).row(0);

    const Matrix<double> prototypes = unit_rows<double>(training.prototypes);
    for (std::size_t c = 0; c < prototypes.rows(); ++c) {
      tables_.centre_cosines.push_back(static_cast<float>(std::inner_product(
          geometry.centre.begin(), geometry.centre.end(), prototypes.row(c).begin(), 0.0)));
    }
    tables_.centre = geometry.centre;
    tables_.vectors = stacked(geometry.centred, prototypes);
    tables_.norms.assign(geometry.norms.begin(), geometry.norms.end());
    tables_.scale = static_cast<float>(training.logit_scale * std::numbers::log2e);
    tables_.distances = geometry.distances<float>();
    tables_.targets = stacked(targets_of(training, zero_shot_));
    tables_.class_balance = class_balance(training.labels, training.classes);
    if (!full_) return;
    const MatrixView<float> residuals = training.solved("residuals", rows, training.classes);
    ranked_.labels = training.labels;
    ranked_.residuals = {rows, training.classes};
    std::copy_n(residuals.data, rows * training.classes, ranked_.residuals.data());
    for (const double variance : own_variances(training))
      ranked_.variances.push_back(static_cast<float>(variance));
    tabulate_rivals(ranked_, zero_shot_);
  }

  kernels::Chunk make_chunk() const override {
    return chunk_for(tables_.centre.size(), tables_.class_balance.size());
  }

  bool predict(MatrixView<float> rows, kernels::Chunk& chunk) const override {
    if (!kernels::normalise(rows, tables_.centre, chunk)) return false;
    kernels::multiply_units(tables_.vectors, chunk);
    kernels::distances(tables_.vectors, tables_.norms, chunk);
    kernels::ridge_differences(tables_, chunk);
    kernels::multiply(tables_.solver, chunk.products, chunk.size, chunk.solved);
    kernels::ridge_logits(tables_, chunk);
    kernels::softmax(chunk);
    if (full_) kernels::ridge_familiarity(tables_, chunk);
    return true;
  }

  bool has_novelty() const override { return true; }

  void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
             kernels::Panels<std::int32_t>& counts) const override {
    kernels::ridge_sweep(ranked_, sweep, chunk, counts);
  }

  std::unique_ptr<Sweeper> without(std::vector<std::size_t> dropped,
                                   std::vector<std::size_t> ranked,
                                   const Subproblem& problem) const override {
    return std::make_unique<ThinnedSweeper>(
        ThinnedRidge(tables_.solver, problem, zero_shot_, std::move(dropped), std::move(ranked)),
        part_chunks_);
  }

  void jackknife(const kernels::Sweep& sweep, kernels::Chunk& chunk,
                 kernels::Panels<std::int32_t>& counts) const override {
    kernels::ridge_jackknife(ranked_, tables_.group_ends, sweep, chunk, counts);
  }

  HeldOut left_out(Guarantee /*guarantee*/) const override {
    HeldOut held{Matrix<double>(ranked_.residuals.rows(), ranked_.residuals.cols()), {}};
    std::vector<double> point(held.logits.cols());
    for (std::size_t i = 0; i < held.logits.rows(); ++i) {
      for (std::size_t c = 0; c < point.size(); ++c) {
        held.logits(i, c) = findings_
                                ? ridge::gain * (tables_.targets(i, c) - ranked_.residuals(i, c))
                                : left_out_logit(ranked_, zero_shot_, i, c);
        point[c] = left_out_logit(ranked_, zero_shot_, i, c, tables_.class_balance[c]);
      }
      held.best.push_back(index_of_largest(std::span(point)));
    }
    return held;
  }

 private:
  kernels::Chunk chunk_for(std::size_t width, std::size_t classes) const {
    kernels::Chunk chunk(width, tables_.solver.rows, classes);
    chunk.solved = chunk.products;
    chunk.drifts = kernels::Panels<float>(ranked_.labels.size());
    return chunk;
  }

  bool full_;
  Matrix<double> zero_shot_;  // z of the training rows; empty without prototypes.
  kernels::RidgeTables tables_;
  kernels::RidgeRanked ranked_;
  bool findings_;
  mutable Chunks part_chunks_;  // Shared by all thinned fits, since a thread sweeps one at a time.
};

std::unique_ptr<Model> make_ridge(const Training& training, const FitOptions& options) {
  return std::make_unique<Ridge>(training, options);
}

/// A in double and in float, room for the groups' blocks, and the features in their several forms.
std::size_t bytes_needed(std::size_t rows, std::size_t width) {
  return 16 * rows * rows + 24 * rows * width;
}

void check_ridge_size(const Schema& schema, std::size_t rows) {
  constexpr std::string_view instead =
      "Use ‹solver=landmark-ridge›, which is split conformal and which fit chooses by itself "
      "unless the solver or ‹procedure=full› is given"_marked;
  if (rows > limits::ridge_rows) {
    fail("{}: ridge inverts an N x N matrix, and N = {} exceeds its limit of {}. {}", schema.origin,
         rows, limits::ridge_rows, instead);
  }
  if (!suits_ridge(rows, schema.width)) {
    fail("{}: ridge's N x N matrices need {} MB at N = {}, and this process may use {} MB. {}",
         schema.origin, bytes_needed(rows, schema.width) >> 20, rows, memory_limit() >> 20,
         instead);
  }
}

}  // namespace

bool suits_ridge(std::size_t rows, std::size_t width) {
  return rows <= limits::ridge_rows && bytes_needed(rows, width) <= memory_limit();
}

extern const SolverCode ridge_code{.model = make_ridge,
                                   .solve = solve_ridge,
                                   .check_size = check_ridge_size,
                                   .own_novelty = own_variances};

}  // namespace coverset
