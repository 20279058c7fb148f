#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coverset/dataset.h"

// Divides groups among parts. Nothing here looks at a row's values or at a group's size.
namespace coverset {

/// The rows of each group. Both are in a random order, which their ids and the seed decide.
/// Rows of one slide are one group, as well as those that `group_of_row` joins.
using Members = std::vector<std::vector<std::size_t>>;
Members shuffled_groups(const Rows& rows, std::span<const std::int32_t> group_of_row,
                        std::uint64_t seed);

/// Each group's part, such that each part has about its share of the groups of every class, source,
/// and class at a source.
std::vector<std::size_t> deal_groups(const Rows& rows, const Members& groups,
                                     std::span<const double> shares, std::uint64_t seed);

}  // namespace coverset
