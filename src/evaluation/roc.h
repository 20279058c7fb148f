#pragma once

#include <span>
#include <vector>

#include "evaluation/partition.h"

namespace coverset {

struct RocAreas {
  std::vector<Rate> by_label;  ///< NaN for a label that all or none of the rows have.
  Rate mean;                   ///< Of the others.
};

/// For each part of each partition. `probabilities` has those of `labels` labels for each of the
/// cases in turn, and `by_group` is theirs.
std::vector<std::vector<RocAreas>> roc_areas(const Cases& cases,
                                             std::span<const std::uint32_t> by_group,
                                             std::span<const float> probabilities,
                                             std::size_t labels,
                                             std::span<const Partition> partitions);

}  // namespace coverset
