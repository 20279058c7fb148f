#pragma once

#include <memory>
#include <vector>

#include "conformal/fitted.h"
#include "conformal/parts.h"

namespace coverset {

/// Counts, for one part of a predictor, the rows that score at least as high as each image.
class PartCounter {
 public:
  /// Of the part, by the quickest way that the model has. The arguments must outlive it.
  /// `all` and `pools` are the support's, as the part sees them.
  static std::unique_ptr<PartCounter> of(const Part& part, const RankedRows& all, Pools pools,
                                         const Saved& saved, const OneColumnModel& model);
  virtual ~PartCounter() = default;

  /// `chunk` has the whole model's answers for the batch.
  virtual void count(const Batch& batch, const kernels::Sweep& sweep, kernels::Chunk& chunk,
                     kernels::Panels<std::int32_t>& counts) const = 0;

  /// The support rows that the sweep's weights, draws and sources must describe.
  std::vector<std::size_t> rows;
};

}  // namespace coverset
