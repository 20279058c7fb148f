// SS-Text, from Full Conformal Adaptation (equation 10): w_c = t_c + g S_c, in a cosine head.
#include "kernels/ss_text.h"

#include <cmath>
#include <numbers>

#include "data/vectors.h"
#include "kernels/blas.h"
#include "solvers/solver.h"

namespace coverset {
namespace {

/// Stands for the logarithm of an empty sum, and stays finite in the kernel's arithmetic.
constexpr double log_of_nothing = -1e20;
constexpr double least_length = 1e-12;

double log2_sum(double a, double b) {
  return std::max(a, b) + std::log2(1 + std::exp2(-std::abs(a - b)));
}

class SsText final : public Model {
 public:
  SsText(const Training& training, const FitOptions& options)
      : origin_(training.prototypes.cols()) {
    const Matrix<double> unit = unit_rows<double>(training.features);
    Matrix<double> weights(training.classes, origin_.size());
    std::ranges::copy(training.prototypes.flat(), weights.data());
    for (std::size_t i = 0; i < unit.rows(); ++i) {
      for (std::size_t k = 0; k < unit.cols(); ++k) {
        weights(training.labels[i], k) += options.visual_weight * unit(i, k);
      }
    }
    for (std::size_t c = 0; c < training.classes; ++c) {
      const double length = std::sqrt(squared_length(weights.row(c)));
      tables_.lengths.push_back(static_cast<float>(std::max(length, least_length)));
    }
    tables_.scale = static_cast<float>(training.logit_scale * std::numbers::log2e);
    tables_.visual_weight = static_cast<float>(options.visual_weight);

    const bool sweeps = options.procedure == Procedure::full;
    tables_.vectors = sweeps ? stacked(unit, weights) : stacked(weights);
    if (sweeps) tabulate_support(blas::dot_products(unit, weights), training.labels);
  }

  kernels::Tile make_tile() const override {
    return kernels::Tile(origin_.size(), tables_.vectors.rows(), tables_.lengths.size());
  }

  bool predict(MatrixView<float> rows, kernels::Tile& tile) const override {
    if (!kernels::normalise(rows, origin_, tile)) return false;
    blas::multiply_transposed(tables_.vectors, tile.unit, tile.products);
    kernels::ss_text_logits(tables_, tile);
    kernels::softmax(tile);
    return true;
  }

  void sweep(const kernels::Sweep& sweep, kernels::Tile& tile,
             Matrix<std::int32_t>& counts) const override {
    kernels::ss_text_sweep(tables_, sweep, tile, counts);
  }

  HeldOut left_out() const override {
    const double scale = tables_.scale * std::numbers::ln2;
    const double g = tables_.visual_weight;
    HeldOut held{Matrix<double>(tables_.labels.size(), tables_.lengths.size()), {}};
    for (std::size_t i = 0; i < held.logits.rows(); ++i) {
      for (std::size_t c = 0; c < held.logits.cols(); ++c) {
        const double removed = std::cmp_equal(c, tables_.labels[i]) ? g : 0;
        const double dot = tables_.dots(i, c);
        const double length = tables_.lengths[c];
        const double squared = length * length - 2 * removed * dot + removed * removed;
        const double cosine = (dot - removed) / std::sqrt(std::max(squared, least_length));
        held.logits(i, c) = scale * std::clamp(cosine, -1.0, 1.0);
      }
      held.best.push_back(index_of_largest(held.logits.row(i)));
    }
    return held;
  }

 private:
  void tabulate_support(const Matrix<double>& dots, const std::vector<std::int32_t>& labels) {
    const std::size_t classes = dots.cols();
    tables_.labels = labels;
    tables_.dots = stacked(dots);
    tables_.log_odds = tables_.odds = tables_.log_rest = Matrix<float>(dots.rows(), classes);
    std::vector<double> log_odds(classes);
    std::vector<double> before(classes);
    for (std::size_t i = 0; i < dots.rows(); ++i) {
      const auto label = static_cast<std::size_t>(labels[i]);
      const auto logit = [&](std::size_t c) {
        return tables_.scale * dots(i, c) / tables_.lengths[c];
      };
      tables_.own_logits.push_back(static_cast<float>(logit(label)));
      double sum = log_of_nothing;
      for (std::size_t c = 0; c < classes; ++c) {
        log_odds[c] = c == label ? log_of_nothing : logit(c) - logit(label);
        tables_.log_odds(i, c) = static_cast<float>(log_odds[c]);
        tables_.odds(i, c) = std::exp2(
            std::clamp(tables_.log_odds(i, c), -kernels::exp2_range, kernels::exp2_range));
        before[c] = std::exchange(sum, log2_sum(sum, log_odds[c]));
      }
      double after = log_of_nothing;
      for (std::size_t c = classes; c-- > 0;) {
        tables_.log_rest(i, c) = static_cast<float>(log2_sum(before[c], after));
        after = log2_sum(after, log_odds[c]);
      }
    }
  }

  std::vector<float> origin_;  // Cosines need no centring.
  kernels::SsTextTables tables_;
};

std::unique_ptr<Model> make_ss_text(const Training& training, const FitOptions& options) {
  return std::make_unique<SsText>(training, options);
}

}  // namespace

const SolverRule ss_text_rule{.model = make_ss_text, .trains = true, .needs_prototypes = true};

// With no training rows, the weights are the prototypes.
const SolverRule zero_shot_rule{.model = make_ss_text, .needs_prototypes = true};

}  // namespace coverset
