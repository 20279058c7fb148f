#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

/// For each row in `order`, the place in it of one row of its cluster of near-copies, or the number
/// of rows if that cluster is too large to be copies. Unless `every_pair`, only rows that random
/// cuts leave together are compared, which takes N log N and finds all but about 1 pair in 200 at
/// the greatest distance that counts.
std::vector<std::size_t> near_copy_clusters(MatrixView<float> features,
                                            std::span<const std::size_t> order, bool every_pair);

}  // namespace coverset
