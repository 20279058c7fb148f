#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "images/picture.h"

namespace coverset {

/// How a model wants its pixels.
struct Preprocessing {
  /// The short side's length after scaling. With 0, the picture is stretched to `scaled`.
  std::size_t short_side = 0;
  Size scaled;
  Size crop;  ///< The model's input size, taken from the middle.
  Filter filter = Filter::bicubic;
  double rescale = 1;
  std::array<double, 3> mean{};
  std::array<double, 3> deviation{};

  bool is_valid() const;
  /// Channels x height x width.
  std::vector<float> apply(const Picture& picture) const;
};

}  // namespace coverset
