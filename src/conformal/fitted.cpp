#include "conformal/fitted.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>

namespace coverset {

std::vector<std::string> source_names(const Summary& summary) {
  std::vector<std::string> names(summary.sources.size());
  std::ranges::transform(summary.sources, names.begin(), &SourceSummary::name);
  return names;
}

std::unique_ptr<Model> make_model(const Saved& saved) {
  const FitOptions& options = saved.summary.options;
  if (!options.solver) return nullptr;
  return rule_for(*options.solver).model(saved.training, options);
}

Fitted::Fitted(Saved state)
    : saved(std::move(state)),
      sketches(saved.sketches, saved.summary.width),
      sources(source_names(saved.summary)),
      by_centre(CentreFamiliarity::of(saved)) {}

std::vector<double> Fitted::own_familiarity() const {
  engine();
  return familiarity_among(saved.novelty.empty() && model_ ? model_->own_novelty() : saved.novelty);
}

const Engine& Fitted::engine() const {
  std::call_once(built_, [this] {
    // Isolated, or a thread that waits for its tables could take up a task that waits for this one.
    tbb::this_task_arena::isolate([this] { model_ = make_model(saved); });
    if (saved.summary.options.procedure != Procedure::full) {
      engine_ = make_split(saved, model_.get());
    } else if (const Probe* const probe = probe_of(saved.summary.options)) {
      engine_ = make_refitting(saved, model_.get(), *probe);
    } else {
      engine_ = make_full(saved, &dynamic_cast<const OneColumnModel&>(*model_));
    }
  });
  return *engine_;
}

}  // namespace coverset
