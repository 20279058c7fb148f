#include <algorithm>

#include "coverset/error.h"
#include "coverset/images.h"
#include "images/readers.h"
#include "images/thumbnail.h"
#include "images/tiles.h"

namespace coverset {
namespace {

Picture picture_at(const ImageList& images, std::size_t row) {
  if (images.slides.empty()) return decode(images, row);
  std::size_t slide = 0;
  for (; row >= images.slides.at(slide)->corners.size(); ++slide)
    row -= images.slides[slide]->corners.size();
  return open_slide(images.paths[slide])->read(*images.slides[slide], row);
}

}  // namespace

std::string jpeg_of(const ImageList& images, std::size_t row, const JpegSize& wanted) try {
  const Picture picture = picture_at(images, row);
  const auto [width, height] = picture.size;
  const std::size_t longest = std::max(width, height);
  const std::size_t side = std::clamp(longest, wanted.least_side, wanted.most_side);
  const Size size{std::max<std::size_t>(width * side / longest, 1),
                  std::max<std::size_t>(height * side / longest, 1)};
  return write_jpeg(resample(picture, size, {size}, Filter::bicubic), wanted.quality);
} catch (const InputError&) {
  return {};
}

}  // namespace coverset
