// SO-LDA, from Scaling Full Conformal Image Classifiers (Silva-Rodriguez and Konukoglu, 2026).
// The symbols are those of docs/internals/methods.md.
#include <oneapi/tbb/parallel_for.h>

#include <Eigen/Core>

#include "base/blas.h"
#include "base/vectors.h"
#include "conformal/in_sample.h"
#include "fitting/fit.h"
#include "kernels/cholesky.h"
#include "scores/score.h"
#include "studies/methods.h"
#include "studies/rival.h"

namespace coverset {
namespace {

constexpr double shrinkage = 10;
constexpr double logit_scale = 100;

template <class Range>
auto as_vector(Range&& values) {
  return Eigen::VectorXd::Map(values.data(), std::ssize(values));
}

/// Vectors after multiplying by P, with their dot products with the support rows.
struct Whitened {
  Matrix<double> vectors;
  Matrix<double> dots;
};

class SoLda {
 public:
  explicit SoLda(const Training& training)
      : unit_(unit_rows<double>(training.features)),
        text_(training.classes, unit_.cols()),
        means_(text_),
        counts_(training.classes) {
    std::ranges::copy(training.prototypes.flat(), text_.data());
    for (const std::int32_t label : training.labels) ++counts_[label];
    Matrix<double> residuals = unit_;
    for (std::size_t i = 0; const std::int32_t label : training.labels) {
      as_vector(means_.row(label)) += as_vector(unit_.row(i)) / counts_[label];
      as_vector(residuals.row(i++)) -= as_vector(text_.row(label));
    }
    precision_ = blas::product(transposed<double>(residuals), residuals);
    as_vector(precision_.flat()) /= static_cast<double>(unit_.rows());
    for (std::size_t k = 0; k < unit_.cols(); ++k) {
      // The floor is for a column that is zero throughout.
      precision_(k, k) = std::max((1 + shrinkage) * precision_(k, k), 1e-12);
    }
    blas::invert(precision_);
    white_means_ = whitened(means_);
    white_text_ = whitened(text_);
  }

  Whitened whitened(const Matrix<double>& rows) const {
    Matrix<double> vectors = blas::product(rows, precision_);
    Matrix<double> dots = blas::dot_products(vectors, unit_);
    return {std::move(vectors), std::move(dots)};
  }

  std::vector<double> point_logits(std::span<const double> x) const {
    std::vector<double> logits;
    for (std::size_t c = 0; c < counts_.size(); ++c) {
      const Eigen::VectorXd w =
          as_vector(white_means_.vectors.row(c)) + as_vector(white_text_.vectors.row(c));
      logits.push_back(logit_scale * w.dot(as_vector(x)) / w.norm());
    }
    return logits;
  }

  /// The support rows' logits, then x's, once x is added with label y. x is row t of `images`.
  Matrix<double> logits_with(std::span<const double> x, const Whitened& images, std::size_t t,
                             std::size_t y) const {
    // Sherman-Morrison: P loses q q' / (N + r.q), where r = x - t_y and q = P r.
    const Eigen::VectorXd q =
        as_vector(images.vectors.row(t)) - as_vector(white_text_.vectors.row(y));
    const Eigen::VectorXd q_dots =
        as_vector(images.dots.row(t)) - as_vector(white_text_.dots.row(y));
    const double spread =
        static_cast<double>(unit_.rows()) + q.dot(as_vector(x) - as_vector(text_.row(y)));
    Matrix<double> by_class(counts_.size(), unit_.rows() + 1);
    for (std::size_t c = 0; c < counts_.size(); ++c) {
      const double share = c == y ? 1 / (counts_[y] + 1) : 0;
      const auto centre = [&](const Matrix<double>& means, const Matrix<double>& text,
                              std::span<const double> image) {
        return (1 - share) * as_vector(means.row(c)) + share * as_vector(image) +
               as_vector(text.row(c));
      };
      const double loss = q.dot(centre(means_, text_, x)) / spread;
      const Eigen::VectorXd w =
          centre(white_means_.vectors, white_text_.vectors, images.vectors.row(t)) - loss * q;
      auto logits = as_vector(by_class.row(c));
      logits << centre(white_means_.dots, white_text_.dots, images.dots.row(t)) - loss * q_dots,
          w.dot(as_vector(x));
      logits *= logit_scale / w.norm();
    }
    return transposed<double>(by_class);
  }

 private:
  Matrix<double> unit_;
  Matrix<double> text_;
  Matrix<double> means_;
  std::vector<double> counts_;
  Matrix<double> precision_;
  Whitened white_means_;
  Whitened white_text_;
};

}  // namespace

Prediction so_lda(const Draw& draw, const FitOptions& options, const PredictOptions& smoothing) {
  const Support support(draw.support, options);
  const Roles roles = assign_roles(support, options);
  const Training training = training_of(draw.support, support, roles.training, options);
  const SoLda model(training);
  const InSampleRanker ranker(ranked_of(support, roles), training.features, training.classes,
                              options);
  RivalAnswers answers(draw, support, options);
  const MatrixView<float> test = draw.test->dataset.rows.values;
  tbb::parallel_for(std::size_t{0}, test.rows, kernels::chunk_rows, [&](std::size_t first) {
    const auto unit =
        unit_rows<double>(test.slice(first, std::min(kernels::chunk_rows, test.rows - first)));
    const Whitened images = model.whitened(unit);
    for (std::size_t t = 0; t < unit.rows(); ++t) {
      answers.add_probabilities(first + t, model.point_logits(unit.row(t)));
      const float u = score_draw(test.row(first + t), options);
      for (std::size_t y = 0; y < training.classes; ++y) {
        answers.rank(first + t, y) =
            ranker.rank(model.logits_with(unit.row(t), images, t, y), y, 0, u);
      }
    }
  });
  return answers.prediction(smoothing);
}

}  // namespace coverset
