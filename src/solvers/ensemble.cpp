// The Conformal Ensemble of Vision Transformers, and its site-aware form. docs/internals/methods.md
// has both.
#include "solvers/ensemble.h"

#include <numbers>

#include "base/fail.h"
#include "base/vectors.h"
#include "kernels/product.h"

namespace coverset {
namespace {

MatrixView<float> part_of(const Training& training, const std::string& name) {
  const auto part = training.solution.find(name);
  if (part == training.solution.end())
    fail("the predictor is damaged: its array `solved_{}` is missing. Fit it again", name);
  return part->second;
}

/// With add-one smoothing.
void to_log_frequencies(std::span<double> counts) {
  const double total =
      std::accumulate(counts.begin(), counts.end(), static_cast<double>(counts.size()));
  for (double& count : counts) count = std::log((count + 1) / total);
}

class Ensemble final : public Model {
 public:
  Ensemble(const Training& training, const FitOptions& options)
      : networks_(training),
        combine_(options.combine),
        weights_(training.solved("weights", 2, networks_.size() + 1)) {
    const MatrixView<float> own = part_of(training, "own");
    for (const float expert : std::span(own.data, own.rows * own.cols)) {
      own_.push_back(expert >= 0 && expert < static_cast<float>(networks_.size())
                         ? static_cast<std::int32_t>(expert)
                         : -1);
    }
  }

  kernels::Chunk make_chunk() const override { return networks_.make_chunk(); }

  bool predict(MatrixView<float> rows, kernels::Chunk& chunk) const override {
    // For a class that no expert knows. The kernels take only finite logits.
    constexpr double least_logit = -1e4;
    if (!networks_.run(rows, chunk)) return false;
    Matrix<double> terms(networks_.size(), chunk.logits.rows());
    std::vector<double> logits(terms.cols());
    for (std::size_t place = 0; place < chunk.size; ++place) {
      combine_ == Combine::mean ? mean(chunk, place, terms, logits)
                                : site_aware(chunk, place, terms, logits);
      for (std::size_t c = 0; c < logits.size(); ++c) {
        chunk.probabilities(c, place) = chunk.logits(c, place) =
            static_cast<float>(std::max(logits[c], least_logit) * std::numbers::log2e);
      }
    }
    kernels::softmax(chunk);
    return true;
  }

 private:
  void mean(const kernels::Chunk& chunk, std::size_t place, Matrix<double>& terms,
            std::span<double> logits) const {
    networks_.log_probabilities(chunk, place, terms);
    const Matrix<double> by_class = transposed<double>(terms);
    for (std::size_t c = 0; c < logits.size(); ++c) logits[c] = log_sum_exp(by_class.row(c));
  }

  void site_aware(const kernels::Chunk& chunk, std::size_t place, Matrix<double>& terms,
                  std::span<double> logits) const {
    const auto source = static_cast<std::size_t>(chunk.sources[place]);
    const std::int32_t own = source < own_.size() ? own_[source] : -1;
    const auto weights = weights_.row(own < 0 ? 0 : 1);
    networks_.evidence(chunk, place, terms);
    std::ranges::copy(networks_.log_prior(own), logits.begin());
    for (std::size_t e = 0; e < terms.rows(); ++e) {
      const double weight = weights[e] + (std::cmp_equal(e, own) ? weights.back() : 0);
      for (std::size_t c = 0; c < logits.size(); ++c) logits[c] += weight * terms(e, c);
    }
  }

  ExpertNetworks networks_;
  Combine combine_;
  MatrixView<float> weights_;
  std::vector<std::int32_t> own_;
};

std::unique_ptr<Model> make_ensemble(const Training& training, const FitOptions& options) {
  return std::make_unique<Ensemble>(training, options);
}

}  // namespace

ExpertNetworks::ExpertNetworks(const Training& training)
    : examples_(training.solved("examples", part_of(training, "examples").rows, training.classes)),
      hidden_(training.solved("hidden", size() * units, training.features.cols())),
      hidden_bias_(training.solved("hidden_bias", 1, size() * units)),
      output_(training.solved("output", size() * training.classes, units)),
      output_bias_(training.solved("output_bias", 1, size() * training.classes)),
      origin_(hidden_.cols),
      log_priors_(size() + 1, training.classes),
      log_examples_(size(), training.classes) {
  const MatrixView<float> rows = training.solved("rows", size(), training.classes);
  for (std::size_t e = 0; e < size(); ++e) {
    for (std::size_t c = 0; c < training.classes; ++c) {
      log_priors_(0, c) += log_priors_(e + 1, c) = rows.row(e)[c];
      log_examples_(e, c) = examples_.row(e)[c];
    }
    to_log_frequencies(log_priors_.row(e + 1));
    to_log_frequencies(log_examples_.row(e));
  }
  to_log_frequencies(log_priors_.row(0));
}

kernels::Chunk ExpertNetworks::make_chunk() const {
  kernels::Chunk chunk(origin_.size(), hidden_.rows, examples_.cols);
  chunk.solved = kernels::Panels<float>(output_.rows);
  return chunk;
}

bool ExpertNetworks::run(MatrixView<float> rows, kernels::Chunk& chunk) const {
  if (!kernels::normalise(rows, origin_, chunk)) return false;
  kernels::multiply_units(hidden_, chunk);
  for (std::size_t h = 0; h < hidden_.rows; ++h) {
    for (std::size_t t = 0; t < chunk.size; ++t)
      chunk.products(h, t) = std::max(chunk.products(h, t) + hidden_bias_.data[h], 0.0F);
  }
  const std::size_t classes = examples_.cols;
  for (std::size_t e = 0; e < size(); ++e) {
    kernels::multiply(output_.slice(e * classes, classes), chunk.products, chunk.size, chunk.solved,
                      e * units, e * classes);
  }
  return true;
}

void ExpertNetworks::log_probabilities(const kernels::Chunk& chunk, std::size_t place,
                                       Matrix<double>& out) const {
  for (std::size_t k = 0; k < output_.rows; ++k) {
    out.flat()[k] =
        examples_.data[k] > 0 ? chunk.solved(k, place) + output_bias_.data[k] : -HUGE_VAL;
  }
  for (std::size_t e = 0; e < size(); ++e) {
    const double total = log_sum_exp(out.row(e));
    for (double& value : out.row(e)) value -= total;
  }
}

void ExpertNetworks::evidence(const kernels::Chunk& chunk, std::size_t place,
                              Matrix<double>& out) const {
  log_probabilities(chunk, place, out);
  for (std::size_t k = 0; k < output_.rows; ++k) {
    out.flat()[k] = examples_.data[k] > 0 ? out.flat()[k] - log_examples_.flat()[k] : 0;
  }
}

// Its solution comes from the experts, and not from the support.
extern const SolverCode ensemble_code{.model = make_ensemble};

}  // namespace coverset
