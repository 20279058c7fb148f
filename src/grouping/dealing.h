#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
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

/// How many random groups have about so many of all the rows. It is fixed before the draw, since
/// stopping at so many rows would favour the larger groups.
inline std::size_t groups_to_draw(std::size_t rows, std::size_t all_rows, std::size_t all_groups) {
  return (std::min(rows, all_rows) * all_groups + all_rows - 1) / all_rows;
}

/// For each group, the part that it must stay in, if any. It may be empty.
using Pins = std::vector<std::optional<std::size_t>>;

/// Each group's part, such that each part has about its share of the groups of every class, source,
/// and class at a source.
std::vector<std::size_t> deal_groups(const Rows& rows, const Members& groups,
                                     std::span<const double> shares, std::uint64_t seed,
                                     const Pins& pins = {});

}  // namespace coverset
