#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace coverset {

/// Groups dealt to folds in turn. Rows that are sorted by class are thereby spread evenly.
struct Folds {
  /// A group's rows must be adjacent. With too few groups, there are fewer folds.
  Folds(std::span<const std::int32_t> groups, std::size_t count);

  std::vector<std::vector<std::size_t>> inside;   ///< Each fold's rows.
  std::vector<std::vector<std::size_t>> outside;  ///< All the others.
};

}  // namespace coverset
