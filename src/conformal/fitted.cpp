#include "conformal/fitted.h"

namespace coverset {

std::unique_ptr<Model> make_model(const Saved& saved) {
  const FitOptions& options = saved.summary.options;
  if (!options.solver) return nullptr;
  return rule_for(*options.solver).model(saved.training, options);
}

Fitted::Fitted(Saved state)
    : saved(std::move(state)), sketches(saved.sketches, saved.summary.width) {}

const Engine& Fitted::engine() const {
  std::call_once(built_, [this] {
    model_ = make_model(saved);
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
