// Split conformal: a new row's scores are ranked among those of rows that the model never saw.
#include <algorithm>
#include <cmath>

#include "base/draws.h"
#include "conformal/classifier.h"
#include "conformal/confidence.h"
#include "conformal/fitted.h"
#include "scores/score.h"

namespace coverset {
namespace {

class Split final : public Engine {
 public:
  Split(const Saved& saved, const Model* model)
      : options_(saved.summary.options),
        summary_(saved.summary),
        classifier_(model, columns_of(saved.summary)),
        bins_(bins_of(saved.summary)),
        scores_(saved.calibration, bins_),
        novelty_(saved.novelty) {
    if (options_.confidence)
      confident_.emplace(*options_.confidence, saved.calibration, bins_.count());
  }

  bool predict(const Batch& batch, const PredictOptions& options, Prediction& out,
               std::size_t first) const override {
    const MatrixView<float> rows = batch.values;
    const auto answers = classifier_.answer(batch);
    if (!answers) return false;
    answers->copy_to(out, first);

    const double tolerance = classifier_.tolerance();
    std::vector<Nonconformity> scores(answers->logits.cols());
    for (std::size_t t = 0; t < rows.rows; ++t) {
      score_logits(summary_, answers->logits.row(t), score_draw(rows.row(t), options_), scores);
      const double draw =
          options.smooth ? random_uniform(rows.row(t), options.seed, Purpose::smoothing) : 1;
      for (std::size_t c = 0; double& p : out.by_class().row(first + t)) {
        const auto [score, sensitivity] = scores[summary_.outcomes.of(c)];
        const std::size_t ranked_as = summary_.outcomes.ranked_as(c);
        const Rank rank = scores_.rank(ranked_as, batch.source(t), score, tolerance * sensitivity);
        if (confident_) {
          p = confident_->of(bins_.of(ranked_as, batch.source(t)), rank);
        } else {
          p = options.smooth ? rank.smoothed_p_value(draw) : rank.p_value();
        }
        ++c;
      }
      if (answers->novelty.empty()) continue;
      const double novelty = answers->novelty[t];
      const auto as_novel =
          novelty_.end() - std::ranges::lower_bound(novelty_, novelty - tolerance * novelty);
      out.familiarity[first + t] =
          static_cast<double>(as_novel + 1) / static_cast<double>(novelty_.size() + 1);
    }
    return true;
  }

 private:
  const FitOptions& options_;
  const Summary& summary_;
  Classifier classifier_;
  Bins bins_;
  SortedScores scores_;
  std::optional<ConfidentPValues> confident_;
  std::span<const double> novelty_;
};

}  // namespace

std::unique_ptr<Engine> make_split(const Saved& saved, const Model* model) {
  return std::make_unique<Split>(saved, model);
}

}  // namespace coverset
