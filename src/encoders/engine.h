#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "images/picture.h"

namespace coverset {

/// A model that is ready to run. Safe among threads.
struct Engine {
  /// Fewer pictures are repeated to fill it, since a device sums in an order that depends on the
  /// size, and a feature must not depend on its batch.
  std::size_t batch = 1;
  /// From up to a batch of what Preprocessing::apply gives, writes a row of unit length for each.
  /// Where the model gives no direction, the row is not finite. It may throw OutOfMemory.
  std::function<void(std::span<const Picture> pictures, float* rows)> run;
};

}  // namespace coverset
