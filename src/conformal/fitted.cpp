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
    const auto make = saved.summary.options.procedure == Procedure::full ? make_full : make_split;
    model_ = make_model(saved);
    engine_ = make(saved, model_.get());
  });
  return *engine_;
}

}  // namespace coverset
