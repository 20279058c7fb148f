// Full conformal as it is defined: a new fit for every image and candidate label.
#include <oneapi/tbb/parallel_for.h>

#include "base/checkpoint.h"
#include "base/draws.h"
#include "base/vectors.h"
#include "conformal/classifier.h"
#include "conformal/fitted.h"
#include "conformal/in_sample.h"
#include "scores/score.h"
#include "solvers/probe.h"

namespace coverset {
namespace {

/// The refits of one component.
class ComponentRefitter {
 public:
  ComponentRefitter(const Component& component, const Saved& saved, const Probe& probe)
      : options_(saved.summary.options),
        outcomes_(saved.summary.outcomes),
        training_(saved.training),
        probe_(probe),
        bins_(bins_of(saved.summary)),
        answered_(component.bins),
        rows_(every_index_but(training_.labels.size(), component.dropped)),
        ranker_(saved.ranked.only(ranked_rows()), pick(training_.features, ranked_rows()),
                saved.summary.classes.size(), options_, outcomes_) {
    for (const std::size_t i : rows_) keys_.push_back(key_of(training_.features.row(i)));
  }

  /// The guarantee needs a fit that cannot tell the new row from the others. CLAP's steps can
  /// grow a difference of rounding into another model, so the new row is not put last: all N + 1
  /// are sorted by a hash, which makes the fit the same to the bit whichever of them is new.
  void refit(std::span<const float> row, std::int32_t source, const PredictOptions& options,
             std::span<double> p_values) const {
    auto candidates = every_index(p_values.size());
    std::erase_if(candidates, [&](std::size_t y) {
      return !std::ranges::binary_search(answered_, bins_.of(y, source));
    });
    if (candidates.empty()) return;
    const std::size_t added = keys_.size();
    const std::uint64_t key = key_of(row);
    auto order = every_index(added + 1);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return i == added ? key : keys_[i]; });
    auto features = Matrix<float>::uninitialised(order.size(), row.size());
    for (std::size_t k = 0; const std::size_t i : order) {
      std::ranges::copy(i == added ? row : training_.features.row(rows_[i]),
                        features.row(k++).begin());
    }
    const ProbeRows rows(features, training_.prototypes, training_.logit_scale, probe_.steps);

    std::vector<std::int32_t> labels(order.size());
    Matrix<double> logits(order.size(), training_.classes);
    std::ranges::stable_sort(candidates, {}, [&](std::size_t y) { return outcomes_.of(y); });
    for (std::int32_t fitted = -1; const std::size_t y : candidates) {
      checkpoint();
      // The classes of one outcome share a fit.
      if (const std::int32_t label = outcomes_.of(y); std::exchange(fitted, label) != label) {
        for (std::size_t k = 0; const std::size_t i : order)
          labels[k++] = i == added ? label : training_.labels[rows_[i]];
        const Matrix<double> sorted = fitted_logits(probe_, rows, labels);
        for (std::size_t k = 0; k < order.size(); ++k)
          std::ranges::copy(sorted.row(k), logits.row(order[k]).begin());
      }
      p_values[y] =
          ranker_.rank(logits, y, source, score_draw(row, options_)).p_value(row, options);
    }
  }

 private:
  std::span<const std::size_t> ranked_rows() const {
    return std::span(rows_).first(rows_.size() - training_.unranked);
  }

  std::uint64_t key_of(std::span<const float> row) const {
    return random_bits(row, options_.seed, Purpose::order);
  }

  const FitOptions& options_;
  const Outcomes& outcomes_;
  const Training& training_;
  const Probe& probe_;
  Bins bins_;
  std::vector<std::size_t> answered_;
  std::vector<std::size_t> rows_;
  InSampleRanker ranker_;
  std::vector<std::uint64_t> keys_;
};

class Refitting final : public Engine {
 public:
  Refitting(const Saved& saved, const Model* model, const Probe& probe) : classifier_(model) {
    for (const Component& component : components_of(saved))
      components_.emplace_back(component, saved, probe);
  }

  /// Few, so that results and progress come steadily.
  std::size_t rows_at_once() const override { return 8; }

  bool predict(const Batch& batch, const PredictOptions& options, Prediction& out,
               std::size_t first) const override {
    const auto answers = classifier_.answer(batch);
    if (!answers) return false;
    answers->copy_to(out, first);
    tbb::parallel_for(std::size_t{0}, batch.size(), [&](std::size_t t) {
      for (const ComponentRefitter& component : components_)
        component.refit(batch.values.row(t), batch.source(t), options,
                        out.by_class().row(first + t));
    });
    return true;
  }

 private:
  Classifier classifier_;
  std::vector<ComponentRefitter> components_;
};

}  // namespace

std::unique_ptr<Engine> make_refitting(const Saved& saved, const Model* model, const Probe& probe) {
  return std::make_unique<Refitting>(saved, model, probe);
}

}  // namespace coverset
