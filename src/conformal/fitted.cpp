#include "conformal/fitted.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "data/outcomes.h"
#include "data/own_features.h"

namespace coverset {
namespace {

void count_halved(const RankedRows& rows, std::size_t bin, Summary& summary) {
  ++summary.halved_bins;
  const Reference reference(rows, summary.classes.size(), summary.options.guarantee, Count::groups);
  const std::size_t ranked = ranked_half(reference.sizes[bin]);
  for (std::size_t c = 0; c < summary.classes.size(); ++c) {
    for (std::int32_t s = 0; s == 0 || s < std::ssize(summary.sources); ++s) {
      if (reference.bins.of(summary.outcomes.ranked_as(c), s) != bin) continue;
      summary.by_class[c].ranked = std::min(summary.by_class[c].ranked, ranked);
      if (!summary.sources.empty()) summary.sources[s].ranked[c] = ranked;
    }
  }
}

}  // namespace

std::vector<std::string> source_names(const Summary& summary) {
  std::vector<std::string> names(summary.sources.size());
  std::ranges::transform(summary.sources, names.begin(), &SourceSummary::name);
  return names;
}

std::span<const EncoderSpan> parts_of_rows(const Schema& schema, const Summary& summary) {
  return schema.encoder && is_own_width(schema, summary.width) ? schema.encoder->parts
                                                               : summary.taken_from;
}

std::unique_ptr<Model> make_model(const Training& training, const FitOptions& options) {
  return options.solver ? rule_for(*options.solver).code->model(training, options) : nullptr;
}

Bins bins_of(const Summary& summary) {
  return {summary.options.guarantee, summary.classes.size(), summary.sources.size()};
}

Bins strata_of(const Summary& summary) {
  return {summary.options.guarantee, summary.findings.empty() ? summary.labels().size() : 1,
          summary.sources.size()};
}

ColumnMeaning columns_of(const Summary& summary) {
  ColumnMeaning columns{.findings = !summary.findings.empty()};
  if (!rule_for(summary.options).trains) columns.labels = summary.outcomes.of_class;
  return columns;
}

std::size_t logits_of(const Summary& summary) {
  return (summary.outcomes.empty() ? summary.classes : summary.outcomes.names).size();
}

void score_logits(const Summary& summary, std::span<const double> logits, double draw,
                  std::span<Nonconformity> out) {
  const auto score = rule_for(summary.options.chosen_score()).score;
  const std::size_t findings = summary.findings.size();
  if (findings == 0) score(logits, draw, out);
  for (std::size_t k = 0; k < findings; ++k) {
    std::array<Nonconformity, 2> pair;
    score(std::array{logits[k], logits[findings + k]}, draw, pair);
    out[k] = pair[0];
    out[findings + k] = pair[1];
  }
}

std::vector<Component> components_of(const Saved& saved) {
  const Training& training = saved.training;
  std::vector<Component> components =
      components_of(saved.ranked, training.features, saved.summary.classes.size(),
                    saved.summary.options, saved.summary.least_halved);
  for (Component& component : components) {
    if (!component.finding) continue;
    const std::size_t k = *component.finding;
    for (std::size_t i = training.ranked(); i < training.labels.size(); ++i) {
      if (training.marks(i, k) == mark::uncertain) component.dropped.push_back(i);
    }
  }
  return components;
}

void seal(Saved& saved, std::span<const double> scores) {
  const FitOptions& options = saved.summary.options;
  const bool full = options.procedure == Procedure::full;
  const auto own_novelty =
      full && options.solver ? rule_for(*options.solver).code->own_novelty : nullptr;
  RankedRows by_label = saved.ranked;
  by_label.labels = labels_for(by_label.labels, saved.summary.outcomes);
  std::vector<double> novelty = own_novelty ? own_novelty(saved.training) : saved.novelty;
  if (own_novelty) novelty.resize(saved.training.ranked());
  saved.strata = familiarity_by_bin(by_label, strata_of(saved.summary), novelty);
  std::ranges::sort(saved.novelty);
  if (full) return;
  saved.calibration =
      PooledScores::of(scores, {saved.ranked.by_class(options.joins_findings()),
                                saved.summary.classes.size(), options.guarantee, options.count});
  saved.ranked = {};
}

void count_rules(Saved& saved) {
  Summary& summary = saved.summary;
  if (summary.options.procedure != Procedure::full) return;
  for (const Component& component : components_of(saved)) {
    if (component.rule == Component::Rule::strict_jackknife)
      summary.jackknifed_bins += component.bins.size();
    if (!component.unranked.empty()) {
      count_halved(saved.ranked, component.bins[0], summary);
    } else if (!component.dropped.empty() && summary.groups < summary.rows) {
      summary.thinned_bins += component.bins.size();
    }
  }
}

Fitted::Fitted(Saved state)
    : saved(std::move(state)),
      sketches(saved.sketches, saved.summary.width, saved.summary.blocks),
      sources(source_names(saved.summary)),
      by_centre(CentreFamiliarity::of(saved)) {}

const Engine& Fitted::engine() const {
  const auto build = [this] {
    model_ = make_model(saved.training, saved.summary.options);
    if (saved.summary.options.procedure != Procedure::full) {
      engine_ = make_split(saved, model_.get());
    } else if (const Probe* const probe = probe_of(saved.summary.options)) {
      engine_ = make_refitting(saved, model_.get(), *probe);
    } else {
      engine_ = make_full(saved, &dynamic_cast<const SweepingModel&>(*model_));
    }
  };
  // Isolated, or a thread that waits for its tables could take up a task that waits for this one.
  std::call_once(built_, [&] { tbb::this_task_arena::isolate(build); });
  return *engine_;
}

}  // namespace coverset
