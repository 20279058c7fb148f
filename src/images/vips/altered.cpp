#include "images/vips/altered.h"

#include <cmath>

#include "coverset/images.h"
#include "images/vips/vips.h"

namespace coverset {

Picture turned_and_zoomed(const Picture& picture, const Alteration& how) {
  start_vips();
  const auto width = static_cast<int>(picture.size.width);
  const auto height = static_cast<int>(picture.size.height);
  VImage image = image_of(picture);
  if (how.mirrored) image = image.fliphor();
  // Reflections fill the corners. Black ones would mark a copy, and so its class.
  const int margin = static_cast<int>(std::hypot(width, height) / (2 * how.zoom)) + 4;
  image = image
              .embed(margin, margin, width + 2 * margin, height + 2 * margin,
                     VImage::option()->set("extend", VIPS_EXTEND_MIRROR))
              .similarity(VImage::option()
                              ->set("scale", how.zoom)
                              ->set("angle", how.degrees)
                              ->set("interpolate", vips::VInterpolate::new_from_name("bicubic")));
  return picture_of(image.extract_area((image.width() - width) / 2, (image.height() - height) / 2,
                                       width, height));
}

}  // namespace coverset
