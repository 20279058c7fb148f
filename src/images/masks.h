#pragma once

#include <cstddef>
#include <vector>

#include "coverset/formats.h"

namespace coverset {

/// Entries of a list, in order.
struct Masks {
  std::vector<std::size_t> evident;
  std::vector<std::size_t> doubtful;  ///< These could also be the images that are meant.
};

/// Finds segmentation masks in a surveyed list of files, by their names or places and their pixels.
/// Files that are named alike are judged by a sample first, so ordinary images are seldom decoded.
Masks find_masks(const ImageList& images);

}  // namespace coverset
