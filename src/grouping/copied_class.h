#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

/// One class's rows. The next three lists have a number for each, which equal ones share.
struct ClassRows {
  std::vector<std::size_t> rows;
  std::vector<std::size_t> named_groups;
  std::vector<std::size_t> groups;  ///< With the copies that are known already.
  std::vector<std::size_t> sources;
  std::vector<std::size_t> others;  ///< A sample of the other classes' rows.
};

/// A mirrored or turned copy lies almost as far from its original as another image does, so no
/// radius tells them apart. But in a class that is made of copies, far more rows stand in small,
/// isolated clusters than chance gives. This gives those clusters, or none for any other class.
std::vector<std::vector<std::size_t>> copies_in(const ClassRows& of_class,
                                                MatrixView<float> features, bool every_pair);

}  // namespace coverset
