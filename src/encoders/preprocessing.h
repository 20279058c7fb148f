#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "images/picture.h"

namespace coverset {

/// How a model wants its pixels.
struct Preprocessing {
  enum class Fit { stretch, short_side, long_side };
  /// Where the crop lies in a larger picture, or a smaller picture on black. Of the two middles
  /// that an odd margin gives, transformers takes the first, and torchvision the even one.
  enum class Place { middle, even_middle, corner };

  Fit fit = Fit::stretch;
  Size scaled;  ///< Unless it is stretched, both are the length of the side that is fitted.
  Size crop;    ///< The model's input size.
  Place place = Place::middle;
  bool fundus = false;  ///< Cut to the field of view before anything else.
  bool grey = false;    ///< Before resizing, as by Pillow.
  Filter filter = Filter::bicubic;
  double rescale = 1;
  std::array<double, 3> mean{};
  std::array<double, 3> deviation{};

  bool is_valid() const;
  /// Fits it to the model's input size.
  Picture apply(const Picture& picture) const;
  /// A fitted picture, normalised: channels x height x width.
  std::vector<float> planes(const Picture& fitted) const;
};

}  // namespace coverset
