// TIP-Adapter (Zhang et al., 2022) with no training, and with both of its constants at 1.
#include "kernels/tip_adapter.h"

#include <oneapi/tbb/parallel_for.h>

#include <cmath>
#include <numbers>

#include "base/blas.h"
#include "base/fail.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "kernels/product.h"
#include "solvers/solver.h"
#include "solvers/zero_shot.h"

namespace coverset {
namespace {

/// The support's own logits, which only full conformal needs.
Solution solve_tip_adapter(const Training& training, const FitOptions& options) {
  if (options.procedure != Procedure::full) return {};
  constexpr std::size_t strip = 128;
  const Matrix<double> unit = unit_rows<double>(training.features);
  Matrix<double> logits = zero_shot_logits(unit, training.prototypes, training.logit_scale);
  tbb::parallel_for(std::size_t{0}, unit.rows(), strip, [&](std::size_t first) {
    const auto cosines =
        blas::dot_products(unit.view().slice(first, std::min(strip, unit.rows() - first)), unit);
    for (std::size_t i = 0; i < cosines.rows(); ++i) {
      for (std::size_t j = 0; j < cosines.cols(); ++j) {
        logits(first + i, training.labels[j]) += std::exp(cosines(i, j) - 1);
      }
    }
  });
  return {{"logits", stacked(logits)}};
}

class TipAdapter final : public SweepingModel {
 public:
  TipAdapter(const Training& training, const FitOptions& options)
      : training_(training),
        origin_(training.prototypes.cols()),
        logits_(training.labels.size(), training.classes) {
    tables_.vectors =
        stacked(unit_rows<float>(training.features), unit_rows<float>(training.prototypes));
    tables_.labels = training.labels;
    tables_.scale = static_cast<float>(training.logit_scale * std::numbers::log2e);
    if (options.procedure != Procedure::full) return;
    std::copy_n(training.solved("logits", logits_.rows(), logits_.cols()).data,
                logits_.flat().size(), logits_.data());
    // Less each row's own logit, so that a large one cannot swamp an affinity.
    Matrix<double> gaps = logits_;
    for (std::size_t i = 0; i < gaps.rows(); ++i) {
      for (double& gap : gaps.row(i))
        gap = (gap - logits_(i, training.labels[i])) * std::numbers::log2e;
    }
    const std::vector<float> lengths(training.classes, 1);
    tables_.support = {{.labels = training.labels, .dots = gaps, .lengths = lengths}, options};
  }

  kernels::Chunk make_chunk() const override {
    return tables_.support.make_chunk(origin_.size(), tables_.vectors.rows(), logits_.cols());
  }

  bool predict(MatrixView<float> rows, kernels::Chunk& chunk) const override {
    if (!kernels::normalise(rows, origin_, chunk)) return false;
    kernels::multiply_units(tables_.vectors, chunk);
    kernels::tip_adapter_logits(tables_, chunk);
    kernels::softmax(chunk);
    return true;
  }

  void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
             kernels::Panels<std::int32_t>& counts) const override {
    kernels::tip_adapter_sweep(tables_, sweep, chunk, counts);
  }

  HeldOut left_out(Guarantee guarantee) const override {
    HeldOut held{logits_, {}};
    const std::vector<double> growth = training_.left_out_factors();
    const Matrix<double> text = zero_shot_logits(unit_rows<double>(training_.features),
                                                 training_.prototypes, training_.logit_scale);
    for (std::size_t i = 0; i < logits_.rows(); ++i) {
      const auto label = static_cast<std::size_t>(training_.labels[i]);
      const double affinities = logits_(i, label) - text(i, label) - 1;
      held.logits(i, label) = text(i, label) + growth[label] * affinities;
      held.best.push_back(index_of_largest(held.logits.row(i)));
      if (!is_by_class(guarantee)) held.logits(i, label) = text(i, label) + affinities;
    }
    return held;
  }

 private:
  const Training& training_;
  std::vector<float> origin_;
  Matrix<double> logits_;
  kernels::TipAdapterTables tables_;
};

std::unique_ptr<Model> make_tip_adapter(const Training& training, const FitOptions& options) {
  return std::make_unique<TipAdapter>(training, options);
}

void check_tip_adapter_size(const Schema& schema, std::size_t rows) {
  if (rows <= limits::tip_adapter_rows) return;
  fail(
      "{}: tip-adapter compares every pair of rows, and {} rows exceed its limit of {}. Use "
      "‹solver=ss-text›, or a random sample of the groups",
      schema.origin, rows, limits::tip_adapter_rows);
}

}  // namespace

extern const SolverCode tip_adapter_code{
    .model = make_tip_adapter, .solve = solve_tip_adapter, .check_size = check_tip_adapter_size};

}  // namespace coverset
