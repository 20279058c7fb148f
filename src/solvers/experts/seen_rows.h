#pragma once

#include <span>
#include <string>
#include <vector>

#include "coverset/expert.h"
#include "grouping/group_hashes.h"

namespace coverset {

/// The record by which the rows that trained or validated an expert are known again. It has their
/// features and no label, and stays at the site.
struct SeenRows {
  /// `group_of_row` is for all of the rows.
  static SeenRows of(const Rows& rows, std::vector<std::size_t> seen,
                     std::span<const std::int32_t> group_of_row);

  /// Marks the rows that are among these, or copies of them. If `by_group`, also those that name
  /// one of their groups.
  void mark_known(const Rows& rows, bool by_group, std::vector<bool>& known) const;

  Matrix<float> features;  ///< In a random order.
  std::vector<std::int32_t> groups;
  std::vector<double> file_names;  ///< Salted hashes. Empty if the rows had no ids.
  GroupHashes group_hashes;
};

}  // namespace coverset
