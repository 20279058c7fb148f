// Full conformal as it is defined: a new fit for every image and candidate label.
#include <oneapi/tbb/parallel_for.h>

#include "conformal/classifier.h"
#include "conformal/fitted.h"
#include "conformal/in_sample.h"
#include "data/checkpoint.h"
#include "data/draws.h"
#include "data/vectors.h"
#include "scores/score.h"
#include "solvers/probe.h"

namespace coverset {
namespace {

class Refitting final : public Engine {
 public:
  Refitting(const Saved& saved, const Model* model, const Probe& probe)
      : options_(saved.summary.options),
        training_(saved.training),
        probe_(probe),
        classifier_(model),
        ranker_(saved.ranked, training_.features, training_.classes, options_) {
    for (std::size_t i = 0; i < training_.labels.size(); ++i) {
      keys_.push_back(key_of(training_.features.row(i)));
    }
  }

  /// Few, so that results and progress come steadily.
  std::size_t rows_at_once() const override { return 8; }

  bool predict(const Batch& batch, const PredictOptions& options, Prediction& out,
               std::size_t first) const override {
    const MatrixView<float> rows = batch.values;
    const auto answers = classifier_.answer(batch);
    if (!answers) return false;
    answers->copy_to(out, first);
    tbb::parallel_for(std::size_t{0}, rows.rows, [&](std::size_t t) {
      refit(rows.row(t), batch.source(t), options, out.p_values.row(first + t));
    });
    return true;
  }

 private:
  std::uint64_t key_of(std::span<const float> row) const {
    return random_bits(row, options_.seed, Purpose::order);
  }

  /// The guarantee needs a fit that cannot tell the new row from the others. CLAP's steps can
  /// grow a difference of rounding into another model, so the new row is not put last: all N + 1
  /// are sorted by a hash, which makes the fit the same to the bit whichever of them is new.
  void refit(std::span<const float> row, std::int32_t source, const PredictOptions& options,
             std::span<double> p_values) const {
    const std::size_t added = keys_.size();
    const std::uint64_t key = key_of(row);
    auto order = every_index(added + 1);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return i == added ? key : keys_[i]; });
    auto features = Matrix<float>::uninitialised(order.size(), row.size());
    for (std::size_t k = 0; const std::size_t i : order) {
      std::ranges::copy(i == added ? row : training_.features.row(i), features.row(k++).begin());
    }
    const ProbeRows rows(features, training_.prototypes, training_.logit_scale, probe_.steps);

    std::vector<std::int32_t> labels(order.size());
    Matrix<double> logits(order.size(), p_values.size());
    for (std::size_t y = 0; y < p_values.size(); ++y) {
      checkpoint();
      for (std::size_t k = 0; const std::size_t i : order) {
        labels[k++] = i == added ? static_cast<std::int32_t>(y) : training_.labels[i];
      }
      const Matrix<double> sorted = fitted_logits(probe_, rows, labels);
      for (std::size_t k = 0; k < order.size(); ++k) {
        std::ranges::copy(sorted.row(k), logits.row(order[k]).begin());
      }
      p_values[y] =
          ranker_.rank(logits, y, source, score_draw(row, options_)).p_value(row, options);
    }
  }

  const FitOptions& options_;
  const Training& training_;
  const Probe& probe_;
  Classifier classifier_;
  InSampleRanker ranker_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace

std::unique_ptr<Engine> make_refitting(const Saved& saved, const Model* model, const Probe& probe) {
  return std::make_unique<Refitting>(saved, model, probe);
}

}  // namespace coverset
