#pragma once

#include <Eigen/Core>
#include <ranges>

namespace coverset {

/// Contiguous floats, for Eigen's arithmetic.
template <class Range>
auto as_array(Range&& values) {
  return Eigen::ArrayXf::Map(std::ranges::data(values), std::ranges::ssize(values));
}

}  // namespace coverset
