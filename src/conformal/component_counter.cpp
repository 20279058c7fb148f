#include "conformal/component_counter.h"

#include <oneapi/tbb/enumerable_thread_specific.h>

#include "base/vectors.h"

namespace coverset {
namespace {

using Counts = kernels::Panels<std::int32_t>;

/// For a component that needs no more than the whole model's answers.
template <class Sweep>
class OnWholeFit final : public ComponentCounter {
 public:
  OnWholeFit(std::vector<std::size_t> swept, Sweep sweep) : sweep_(std::move(sweep)) {
    rows = std::move(swept);
  }

  void count(const Batch& /*batch*/, const kernels::Sweep& sweep, kernels::Chunk& chunk,
             Counts& counts) const override {
    sweep_(sweep, chunk, counts);
  }

 private:
  Sweep sweep_;
};

template <class Sweep>
std::unique_ptr<ComponentCounter> on_whole_fit(std::vector<std::size_t> rows, Sweep sweep) {
  return std::make_unique<OnWholeFit<Sweep>>(std::move(rows), std::move(sweep));
}

class OnOwnFit final : public ComponentCounter {
 public:
  OnOwnFit(std::vector<std::size_t> kept, const Saved& saved, const Subproblem& problem)
      : training_(saved.training.part(kept)), chunks_([this] { return model_->make_chunk(); }) {
    training_.classes = problem.classes.size();
    training_.labels = pick(problem.labels, kept);
    rows = std::move(kept);
    training_.solve(saved.summary.options);
    model_ = make_model(training_, saved.summary.options);
    sweeper_ = &dynamic_cast<const SweepingModel&>(*model_);
  }

  void count(const Batch& batch, const kernels::Sweep& sweep, kernels::Chunk& chunk,
             Counts& counts) const override {
    kernels::Chunk& own = chunks_.local();
    batch.predict(*model_, own);
    own.draws = chunk.draws;
    own.hopeless_counts = chunk.hopeless_counts;
    sweeper_->sweep(sweep, own, counts);
  }

 private:
  Training training_;
  std::unique_ptr<Model> model_;
  const Sweeper* sweeper_ = nullptr;
  mutable tbb::enumerable_thread_specific<kernels::Chunk> chunks_;
};

}  // namespace

std::unique_ptr<ComponentCounter> ComponentCounter::of(const Component& component,
                                                       const RankedRows& all, Bins bins,
                                                       const Saved& saved,
                                                       const SweepingModel& model) {
  const Training& training = saved.training;
  std::vector<std::size_t> kept = every_index_but(training.labels.size(), component.dropped);
  if (component.rule != Component::Rule::full) {
    return on_whole_fit(kept, [&whole = dynamic_cast<const GroupModel&>(model)](auto&... sweep) {
      whole.jackknife(sweep...);
    });
  }
  const auto* const whole = dynamic_cast<const GroupModel*>(&model);
  if (component.dropped.empty() && component.unranked.empty() && !component.finding &&
      !(whole && training.unranked > 0))
    return on_whole_fit(kept, [&model](auto&... sweep) { model.sweep(sweep...); });

  const Subproblem problem =
      component.finding
          ? Subproblem{{*component.finding, training.marks.cols() + *component.finding},
                       labels_of_finding(training.marks, *component.finding)}
          : Subproblem{every_index(training.classes), training.labels};
  if (!whole || !component.drops_few_of(training.labels.size()))
    return std::make_unique<OnOwnFit>(std::move(kept), saved, problem);
  std::erase_if(kept, [&](std::size_t i) {
    return i >= training.ranked() ||
           !std::ranges::binary_search(component.bins, bins.of(all.labels[i], all.source(i))) ||
           std::ranges::binary_search(component.unranked, i);
  });
  return on_whole_fit(kept, [thinned = whole->without(component.dropped, kept, problem)](
                                auto&... sweep) { thinned->sweep(sweep...); });
}

}  // namespace coverset
