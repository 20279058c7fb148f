// Full conformal for solvers in which a candidate label moves one column of logits.
#include <oneapi/tbb/enumerable_thread_specific.h>

#include <cmath>
#include <limits>
#include <numeric>

#include "conformal/fitted.h"
#include "data/draws.h"
#include "scores/score.h"

namespace coverset {
namespace {

/// In nats. It is above float32's rounding of the logits, so that rounding can only raise a
/// p-value. docs/methods.md has the exception.
constexpr float tie_tolerance = 1e-3F;

/// Where every p-value is wanted, labels below this are set apart only to save work.
constexpr double small_p_value = 0.05;

/// The integer that stands for a weight of 1. Counting in integers keeps three thirds equal to 1.
/// It is exact if the groups' sizes have a small common multiple; otherwise weights round up.
std::int64_t weight_unit(const Reference& reference) {
  const auto most = (std::numeric_limits<std::int32_t>::max() - std::ssize(reference.weights)) /
                    static_cast<std::int64_t>(std::ranges::max(reference.sizes) + 1);
  std::int64_t unit = 1;
  for (const auto& weight : reference.weights) {
    if (const auto wider = std::lcm(unit, weight.denominator); wider <= most) unit = wider;
  }
  return most / unit * unit;
}

class Full final : public Engine {
 public:
  Full(const Saved& saved, const OneColumnModel* model)
      : options_(saved.summary.options),
        model_(model),
        pools_(options_.guarantee, saved.training.classes, saved.ranked.source_count),
        workspaces_([this, classes = saved.training.classes] {
          const kernels::Panels<std::int32_t> counts(classes);
          return Workspace{model_->make_tile(), counts, counts};
        }) {
    const Reference reference(saved.ranked, saved.training.classes, options_.guarantee,
                              options_.count);
    const std::int64_t unit = weight_unit(reference);
    unit_ = static_cast<double>(unit);
    for (const std::size_t size : reference.sizes)
      totals_.push_back(unit_ * static_cast<double>(size));
    for (std::size_t i = 0; const auto& [numerator, denominator] : reference.weights) {
      weights_.push_back(static_cast<std::int32_t>((numerator * unit - 1) / denominator + 1));
      draws_.push_back(score_draw(saved.training.features.row(i++), options_));
    }
    const ScoreRule& score = rule_for(options_.chosen_score());
    sweep_ = {.family = score.family,
              .rank_penalty = score.rank_penalty,
              .all_candidates = !is_by_class(options_.guarantee),
              .weights = weights_,
              .draws = draws_,
              .sources = is_by_source(options_.guarantee) ? saved.ranked.sources
                                                          : std::span<const std::int32_t>()};
  }

  bool predict(const Batch& batch, const PredictOptions& options, Prediction& out,
               std::size_t first) const override {
    const MatrixView<float> rows = batch.values;
    auto& [tile, at_least, above] = workspaces_.local();
    if (!batch.predict(*model_, tile)) return false;
    for (std::size_t t = 0; t < rows.rows; ++t) tile.draws[t] = score_draw(rows.row(t), options_);
    kernels::Sweep sweep = sweep_;
    sweep.skips = sweep.all_candidates && options.least_alpha > 0;
    const double level = sweep.skips ? options.least_alpha : small_p_value;
    for (std::size_t t = 0; sweep.all_candidates && t < rows.rows; ++t) {
      const double total = totals_[pools_.of(0, batch.source(t))];
      tile.hopeless_counts[t] =
          static_cast<std::int32_t>(std::floor(level * (unit_ + total) - unit_));
    }
    count(sweep, tie_tolerance, tile, at_least);
    if (options.smooth) count(sweep, -tie_tolerance, tile, above);

    for (std::size_t t = 0; t < rows.rows; ++t) {
      const double draw =
          options.smooth ? random_uniform(rows.row(t), options.seed, Purpose::smoothing) : 1;
      const auto p_values = out.p_values.row(first + t);
      const auto probabilities = out.probabilities.row(first + t);
      for (std::size_t y = 0; y < p_values.size(); ++y) {
        const double total = totals_[pools_.of(y, batch.source(t))];
        Rank rank{
            .at_least = std::min<double>(at_least(y, t), total), .total = total, .own = unit_};
        if (options.smooth) rank.above = std::min<double>(above(y, t), rank.at_least);
        p_values[y] = options.smooth ? rank.smoothed_p_value(draw) : rank.p_value();
        probabilities[y] = tile.probabilities(y, t);
      }
      out.best[first + t] = tile.best[t];
      const Rank novelty{.at_least = static_cast<double>(tile.more_novel[t]),
                         .total = static_cast<double>(weights_.size())};
      out.familiarity[first + t] = model_->has_novelty() ? novelty.p_value() : NAN;
    }
    return true;
  }

 private:
  struct Workspace {
    kernels::Tile tile;
    kernels::Panels<std::int32_t> at_least;
    kernels::Panels<std::int32_t> above;
  };

  void count(kernels::Sweep sweep, float tolerance, kernels::Tile& tile,
             kernels::Panels<std::int32_t>& counts) const {
    sweep.tolerance = tolerance;
    counts.clear(tile.size);
    model_->sweep(sweep, tile, counts);
  }

  const FitOptions& options_;
  const OneColumnModel* model_;
  Pools pools_;
  double unit_ = 1;
  std::vector<double> totals_;
  std::vector<std::int32_t> weights_;
  std::vector<float> draws_;
  kernels::Sweep sweep_;
  mutable tbb::enumerable_thread_specific<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<Engine> make_full(const Saved& saved, const OneColumnModel* model) {
  return std::make_unique<Full>(saved, model);
}

}  // namespace coverset
