// SS-Text, from Full Conformal Adaptation (equation 10), and the solvers that differ from it only
// in their blend of text and images: w_c = L_c t_c + g S_c, in a cosine head.
#include "kernels/ss_text.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/blas.h"
#include "base/vectors.h"
#include "kernels/product.h"
#include "solvers/solver.h"
#include "solvers/zero_shot.h"

namespace coverset {
namespace {

/// A class whose weight is zero gets the logit 0.
double length_of(std::span<const double> weight) {
  return std::max(std::sqrt(squared_length(weight)), 1e-12);
}

struct Blend {
  enum class Text { none, whole, by_class };
  double visual = 1;  ///< g.
  Text text = Text::whole;
};

class SsText final : public SweepingModel {
 public:
  SsText(const Training& training, const FitOptions& options, Blend blend)
      : training_(training),
        blend_(blend),
        origin_(std::max(training.prototypes.cols(), training.features.cols())) {
    const Parts parts(training, blend, origin_.size());
    const Matrix<double> weights = weights_of(parts);
    for (std::size_t c = 0; c < training.classes; ++c)
      tables_.lengths.push_back(static_cast<float>(length_of(weights.row(c))));
    tables_.scale = static_cast<float>(training.logit_scale * std::numbers::log2e);

    if (options.procedure != Procedure::full) {
      tables_.vectors = stacked(weights);
      return;
    }
    tables_.vectors = stacked(parts.unit, weights);
    const Matrix<double> dots = blas::dot_products(parts.unit, weights);
    const Matrix<double> text_dots =
        blend.text == Blend::Text::by_class ? tabulate_text(parts, weights) : Matrix<double>();
    tables_.support = {{.labels = training.labels,
                        .dots = dots,
                        .lengths = tables_.lengths,
                        .scale = tables_.scale,
                        .weight = static_cast<float>(blend.visual),
                        .text_dots = text_dots},
                       options};
  }

  kernels::Chunk make_chunk() const override {
    return tables_.support.make_chunk(origin_.size(), tables_.vectors.rows(),
                                      tables_.lengths.size());
  }

  bool predict(MatrixView<float> rows, kernels::Chunk& chunk) const override {
    if (!kernels::normalise(rows, origin_, chunk)) return false;
    kernels::multiply_units(tables_.vectors, chunk);
    kernels::ss_text_logits(tables_, chunk);
    kernels::softmax(chunk);
    return true;
  }

  void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
             kernels::Panels<std::int32_t>& counts) const override {
    kernels::ss_text_sweep(tables_, sweep, chunk, counts);
  }

  HeldOut left_out(Guarantee guarantee) const override {
    const Parts parts(training_, blend_, origin_.size());
    HeldOut held{blas::dot_products(parts.unit, weights_of(parts)), {}};
    const std::vector<double> growth = training_.left_out_factors();
    std::vector<double> weight(origin_.size());
    for (std::size_t i = 0; i < held.logits.rows(); ++i) {
      for (std::size_t c = 0; c < held.logits.cols(); ++c) {
        held.logits(i, c) *= training_.logit_scale / tables_.lengths[c];
      }
      const auto label = static_cast<std::size_t>(training_.labels[i]);
      const auto row = parts.unit.row(i);
      ZeroShotRecord record = parts.records[label];
      if (!parts.zero_shot.empty()) {
        record = {record.rows - 1, record.mass - probability_of(parts.zero_shot.row(i), label)};
      }
      const auto logit_without_row = [&](double factor) {
        for (std::size_t k = 0; k < row.size(); ++k)
          weight[k] = factor * (parts.sums(label, k) - row[k]);
        mix(weight, label, record);
        const double scale = training_.logit_scale / length_of(weight);
        return scale * std::inner_product(row.begin(), row.end(), weight.begin(), 0.0);
      };
      held.logits(i, label) = logit_without_row(growth[label]);
      held.best.push_back(index_of_largest(held.logits.row(i)));
      if (!is_by_class(guarantee)) held.logits(i, label) = logit_without_row(1);
    }
    return held;
  }

 private:
  struct Parts {
    Parts(const Training& training, Blend blend, std::size_t width)
        : unit(unit_rows<double>(training.features)),
          sums(training.classes, width),
          records(training.classes) {
      for (std::size_t i = 0; i < unit.rows(); ++i) {
        for (std::size_t k = 0; k < width; ++k) sums(training.labels[i], k) += unit(i, k);
      }
      if (blend.text != Blend::Text::by_class) return;
      zero_shot = zero_shot_logits(unit, training.prototypes, training.logit_scale);
      records = zero_shot_records(zero_shot, training.labels);
    }

    Matrix<double> unit;
    Matrix<double> sums;  // S.
    // Unless the text weights are class-wise, these are empty, so every L_c is 1.
    Matrix<double> zero_shot;
    std::vector<ZeroShotRecord> records;
  };

  /// Turns S_c into w_c.
  void mix(std::span<double> sum, std::size_t c, const ZeroShotRecord& record) const {
    for (std::size_t k = 0; k < sum.size(); ++k) {
      sum[k] *= blend_.visual;
      if (blend_.text != Blend::Text::none) sum[k] += record.mean() * training_.prototypes(c, k);
    }
  }

  Matrix<double> weights_of(const Parts& parts) const {
    Matrix<double> weights = parts.sums;
    for (std::size_t c = 0; c < weights.rows(); ++c) mix(weights.row(c), c, parts.records[c]);
    return weights;
  }

  /// Gives v_i.t_c.
  Matrix<double> tabulate_text(const Parts& parts, const Matrix<double>& weights) {
    Matrix<double> text(weights.rows(), weights.cols());
    std::ranges::copy(training_.prototypes.flat(), text.data());
    tables_.vectors = stacked(tables_.vectors, training_.prototypes);
    for (std::size_t c = 0; const ZeroShotRecord& record : parts.records) {
      const auto t = text.row(c);
      const double dot = std::inner_product(t.begin(), t.end(), weights.row(c++).begin(), 0.0);
      tables_.by_class.push_back({.rows = static_cast<float>(record.rows),
                                  .mass = static_cast<float>(record.mass),
                                  .weight = static_cast<float>(record.mean()),
                                  .text_length = static_cast<float>(std::sqrt(squared_length(t))),
                                  .text_dot = static_cast<float>(dot)});
    }
    return blas::dot_products(parts.unit, text);
  }

  const Training& training_;
  Blend blend_;
  std::vector<float> origin_;  // Cosines need no centring.
  kernels::SsTextTables tables_;
};

std::unique_ptr<Model> make_ss_text(const Training& training, const FitOptions& options) {
  return std::make_unique<SsText>(training, options, Blend{.visual = options.visual_weight});
}

template <Blend::Text Text>
std::unique_ptr<Model> make_with_text(const Training& training, const FitOptions& options) {
  return std::make_unique<SsText>(training, options, Blend{.text = Text});
}

/// The paper's Table 2: lambda = c / tau, so g = 1 / (c N). Under full conformal, N counts the
/// new row too.
template <int Tenths>
std::unique_ptr<Model> make_with_lambda(const Training& training, const FitOptions& options) {
  const std::size_t rows = training.labels.size() + (options.procedure == Procedure::full ? 1 : 0);
  return std::make_unique<SsText>(training, options,
                                  Blend{.visual = 10 / static_cast<double>(Tenths * rows)});
}

}  // namespace

extern const SolverCode ss_text_code{.model = make_ss_text};
extern const SolverCode lambda_tenth_code{.model = make_with_lambda<1>};
extern const SolverCode lambda_one_code{.model = make_with_lambda<10>};
extern const SolverCode lambda_ten_code{.model = make_with_lambda<100>};
extern const SolverCode lambda_class_code{.model = make_with_text<Blend::Text::by_class>};
extern const SolverCode simpleshot_code{.model = make_with_text<Blend::Text::none>};

}  // namespace coverset
