#include "base/vectors.h"
#include "coverset/formats.h"

namespace coverset {

void keep(ImageList& images, std::span<const std::size_t> entries) {
  images.rows = select(images.rows, entries);
  images.paths = pick(images.paths, entries);
  images.frames = pick(images.frames, entries);
  images.slides = pick(images.slides, entries);
  images.pixels = pick(images.pixels, entries);
  images.surveys = pick(images.surveys, entries);
}

}  // namespace coverset
