// Full conformal for solvers that need no refitting.
#include <oneapi/tbb/enumerable_thread_specific.h>
#include <oneapi/tbb/parallel_for.h>

#include <cmath>
#include <limits>
#include <map>
#include <numbers>
#include <numeric>

#include "base/draws.h"
#include "base/vectors.h"
#include "conformal/component_counter.h"
#include "scores/score.h"

namespace coverset {
namespace {

/// In nats. It is above float32's rounding of the logits, so that rounding can only raise a
/// p-value. docs/internals/methods.md has the exception.
constexpr float tie_tolerance = 1e-3F;

/// Where every p-value is wanted, labels below this are set apart only to save work.
constexpr double small_p_value = 0.05;

/// The integer that stands for a weight of 1. Counting in integers keeps three thirds equal to 1.
/// It is exact if the groups' sizes have a small common multiple; otherwise weights round up.
std::int64_t weight_unit(const Reference& reference) {
  const auto most = (std::numeric_limits<std::int32_t>::max() - std::ssize(reference.sharing)) /
                    static_cast<std::int64_t>(std::ranges::max(reference.sizes) + 1);
  std::int64_t unit = 1;
  for (const std::int64_t sharing : reference.sharing) {
    if (const auto wider = std::lcm(unit, sharing); wider <= most) unit = wider;
  }
  return most / unit * unit;
}

struct Workspace {
  kernels::Chunk chunk;
  kernels::Panels<std::int32_t> at_least;
  kernels::Panels<std::int32_t> above;
  kernels::PerImage<double> smoothing_draws{};
};

/// The p-values that one component answers for.
class ComponentRanker {
 public:
  ComponentRanker(const Component& component, const Saved& saved, const SweepingModel& model,
                  std::span<const float> draws)
      : options_(saved.summary.options),
        bins_(component.finding ? Bins(options_.guarantee, 2, saved.summary.sources.size())
                                : bins_of(saved.summary)),
        doubles_(component.rule == Component::Rule::strict_jackknife) {
    const RankedRows all =
        component.finding ? saved.ranked.for_finding(*component.finding) : saved.ranked;
    counter_ = ComponentCounter::of(component, all, bins_, saved, model);
    const std::vector<std::size_t>& swept = counter_->rows;
    const RankedRows rows =
        all.only({swept.begin(), std::ranges::lower_bound(swept, all.labels.size())});
    const std::size_t classes = component.finding ? 2 : saved.summary.classes.size();
    const bool by_class = is_by_class(options_.guarantee);
    const Reference reference(rows, classes, options_.guarantee, counted_by(options_));
    const std::int64_t unit = weight_unit(reference);
    unit_ = static_cast<double>(unit);
    for (const std::int32_t sharing : reference.sharing)
      weights_.push_back(static_cast<std::int32_t>((unit - 1) / sharing + 1));
    for (const std::size_t i : swept) draws_.push_back(draws[i]);
    if (is_by_source(options_.guarantee)) sources_ = rows.sources;
    const Outcomes& outcomes = saved.summary.outcomes;
    if (by_class && !outcomes.empty()) slots_ = rows.labels;
    // Rows that only train are swept with the rest, and weigh nothing.
    weights_.resize(swept.size());
    if (!sources_.empty()) sources_.resize(swept.size());
    for (std::size_t k = slots_.size(); !slots_.empty() && k < swept.size(); ++k) {
      const auto first = std::ranges::find(outcomes.of_class, saved.training.labels[swept[k]]);
      slots_.push_back(static_cast<std::int32_t>(first - outcomes.of_class.begin()));
    }
    for (const std::size_t bin : component.bins) {
      const std::size_t first = bins_.first_at_source(bin);
      const double total = unit_ * static_cast<double>(reference.sizes[bin]);
      const std::size_t end = by_class ? bin - first + 1 : classes;
      for (std::size_t c = bin - first; c < end; ++c) {
        candidates_.push_back(component.finding ? static_cast<std::int32_t>(c) : outcomes.of(c));
        columns_[first].push_back(
            {component.finding ? c * saved.ranked.marks.cols() + *component.finding : c,
             by_class ? c : static_cast<std::size_t>(outcomes.of(c)), total});
      }
    }
    std::ranges::sort(candidates_);
    candidates_.erase(std::ranges::unique(candidates_).begin(), candidates_.end());
  }

  /// Raises those of the batch's p-values to its own.
  void raise(const Batch& batch, const PredictOptions& options, Workspace& space,
             Matrix<double>& p_values, std::size_t first) const {
    kernels::PerImage<std::span<const Column>> columns{};
    for (std::size_t t = 0; t < batch.size(); ++t) {
      const auto found = columns_.find(bins_.of(0, batch.source(t)));
      if (found != columns_.end()) columns[t] = found->second;
    }
    if (std::ranges::all_of(columns, &std::span<const Column>::empty)) return;
    count(batch, options, columns, space);
    for (std::size_t t = 0; t < batch.size(); ++t) {
      for (const auto& [c, slot, total] : columns[t]) {
        Rank rank{.at_least = std::min<double>(space.at_least(slot, t), total),
                  .total = total,
                  .own = unit_};
        if (options.smooth) rank.above = std::min<double>(space.above(slot, t), rank.at_least);
        if (doubles_) rank = rank.doubled();
        double& p = p_values(first + t, c);
        p = std::max(
            p, options.smooth ? rank.smoothed_p_value(space.smoothing_draws[t]) : rank.p_value());
      }
    }
  }

 private:
  struct Column {
    std::size_t of_class;
    std::size_t slot;  // Where the sweep counts it.
    double total;      // Of the weights that it meets.
  };

  void count(const Batch& batch, const PredictOptions& options,
             std::span<const std::span<const Column>> columns, Workspace& space) const {
    const ScoreRule& score = rule_for(options_.chosen_score());
    const bool all_candidates = !is_by_class(options_.guarantee);
    kernels::Sweep sweep{.family = score.family,
                         .rank_penalty = score.rank_penalty,
                         .all_candidates = all_candidates,
                         .skips = all_candidates && options.least_alpha > 0,
                         .weights = weights_,
                         .draws = draws_,
                         .sources = sources_,
                         .slots = slots_,
                         .candidates = candidates_};
    const double level = sweep.skips ? options.least_alpha : small_p_value;
    for (std::size_t t = 0; all_candidates && t < batch.size(); ++t) {
      const double total = columns[t].empty() ? 0 : columns[t][0].total;
      space.chunk.hopeless_counts[t] =
          static_cast<std::int32_t>(std::floor(level * (unit_ + total) - unit_));
    }
    const auto fill = [&](kernels::Panels<std::int32_t>& counts, float tolerance) {
      sweep.tolerance = tolerance;
      counts.clear(batch.size());
      counter_->count(batch, sweep, space.chunk, counts);
    };
    fill(space.at_least, tie_tolerance);
    if (options.smooth) fill(space.above, -tie_tolerance);
  }

  const FitOptions& options_;
  Bins bins_;
  bool doubles_;
  std::unique_ptr<ComponentCounter> counter_;
  double unit_ = 1;
  std::vector<std::int32_t> weights_;
  std::vector<float> draws_;
  std::vector<std::int32_t> sources_;
  std::vector<std::int32_t> slots_;
  std::vector<std::int32_t> candidates_;
  std::map<std::size_t, std::vector<Column>> columns_;  // By the first bin of their source.
};

class Full final : public Engine {
 public:
  Full(const Saved& saved, const SweepingModel* model)
      : options_(saved.summary.options),
        model_(model),
        rows_(saved.training.ranked()),
        workspaces_([this, classes = saved.summary.classes.size()] {
          const kernels::Panels<std::int32_t> counts(classes);
          return Workspace{model_->make_chunk(), counts, counts};
        }) {
    std::vector<float> draws(saved.training.labels.size());
    for (std::size_t i = 0; i < draws.size(); ++i)
      draws[i] = score_draw(saved.training.features.row(i), options_);
    const std::vector<Component> components = components_of(saved);
    rankers_.resize(components.size());
    tbb::parallel_for(std::size_t{0}, components.size(), [&](std::size_t k) {
      rankers_[k] = std::make_unique<ComponentRanker>(components[k], saved, *model, draws);
    });
  }

  bool predict(const Batch& batch, const PredictOptions& options, Prediction& out,
               std::size_t first) const override {
    Workspace& space = workspaces_.local();
    kernels::Chunk& chunk = space.chunk;
    if (!batch.predict(*model_, chunk)) return false;
    for (std::size_t t = 0; t < batch.size(); ++t) {
      const auto row = batch.values.row(t);
      chunk.draws[t] = score_draw(row, options_);
      if (options.smooth)
        space.smoothing_draws[t] = random_uniform(row, options.seed, Purpose::smoothing);
      std::ranges::fill(out.by_class().row(first + t), 0);
      for (std::size_t y = 0; float& probability : out.probabilities.row(first + t))
        probability = chunk.probabilities(y++, t);
      out.best[first + t] = chunk.best[t];
      if (out.findings) {
        out.best[first + t] = fill_finding_probabilities(
            [&](std::size_t c) { return chunk.logits(c, t) * std::numbers::ln2; },
            out.probabilities.row(first + t));
      }
      const Rank novelty{.at_least = static_cast<double>(chunk.more_novel[t]),
                         .total = static_cast<double>(rows_)};
      out.familiarity[first + t] = model_->has_novelty() ? novelty.p_value() : NAN;
    }
    for (const auto& ranker : rankers_) ranker->raise(batch, options, space, out.by_class(), first);
    return true;
  }

 private:
  const FitOptions& options_;
  const SweepingModel* model_;
  std::size_t rows_;
  std::vector<std::unique_ptr<ComponentRanker>> rankers_;
  mutable tbb::enumerable_thread_specific<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<Engine> make_full(const Saved& saved, const SweepingModel* model) {
  return std::make_unique<Full>(saved, model);
}

}  // namespace coverset
