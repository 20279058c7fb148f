#pragma once

#include <memory>
#include <vector>

#include "conformal/components.h"
#include "conformal/fitted.h"

namespace coverset {

/// Counts, for one component of a predictor, the rows that score at least as high as each image.
class ComponentCounter {
 public:
  /// Of the component, by the quickest way that the model has. The arguments must outlive it.
  /// `all` and `bins` are the support's, as the component sees them.
  static std::unique_ptr<ComponentCounter> of(const Component& component, const RankedRows& all,
                                              Bins bins, const Saved& saved,
                                              const SweepingModel& model);
  virtual ~ComponentCounter() = default;

  /// `chunk` has the whole model's answers for the batch.
  virtual void count(const Batch& batch, const kernels::Sweep& sweep, kernels::Chunk& chunk,
                     kernels::Panels<std::int32_t>& counts) const = 0;

  /// The training rows, in order, that the sweep's weights, draws and sources must describe.
  std::vector<std::size_t> rows;
};

}  // namespace coverset
