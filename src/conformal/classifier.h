#pragma once

#include <oneapi/tbb/enumerable_thread_specific.h>

#include <optional>
#include <vector>

#include "solvers/solver.h"

namespace coverset {

/// A fixed classifier, as split conformal needs: a fitted model, or the rows' own probabilities.
class Classifier {
 public:
  struct Answers {
    Matrix<double> logits;  ///< In nats.
    Matrix<float> probabilities;
    std::vector<std::int32_t> best;
    std::vector<double> novelty;  ///< Empty if the model has none.
  };

  /// The model must outlive this. With none, rows are probabilities or logits that have passed
  /// `check_values`.
  explicit Classifier(const Model* model);

  /// For at most one tile of rows. Nothing if a feature row is zero or not finite.
  std::optional<Answers> answer(MatrixView<float> rows, Content content) const;

  /// Logits that differ by less than this may differ by rounding alone.
  double tolerance() const { return model_ ? 1e-4 : 1e-6; }

 private:
  const Model* model_;
  mutable tbb::enumerable_thread_specific<kernels::Tile> tiles_;
};

/// A Classifier's answers for any number of rows. Their novelty, if it has one, fills `novelty`.
HeldOut hold_out(const Model* model, const Dataset& dataset, std::span<const std::size_t> rows,
                 std::size_t classes, std::vector<double>& novelty);

}  // namespace coverset
