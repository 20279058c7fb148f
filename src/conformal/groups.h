#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "conformal/sketches.h"
#include "coverset/matrix.h"

namespace coverset {

struct Grouping {
  std::vector<std::int32_t> of_row;  ///< Numbered from 0, as they first appear in `order`.
  std::size_t count = 0;
  std::size_t joined_rows = 0;
  std::size_t crowded_rows = 0;
};

/// Finding near-copies takes every pair of rows, and nearly all of them N log N. Exact ones take a
/// sort.
enum class Copies { near, nearly_all_near, exact };

/// Rows that share a name in `names`, which may be empty, are a group. So are near-copies among
/// `features`, which may have no rows: a twin makes a left-out score look perfect.
/// `order` lists all rows, in an order that does not depend on the input's.
Grouping find_groups(std::span<const std::string> names, MatrixView<float> features,
                     const Sketches& sketches, std::span<const std::size_t> order,
                     Copies copies = Copies::near);

}  // namespace coverset
