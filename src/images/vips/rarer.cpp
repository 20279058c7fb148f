#include <algorithm>

#include "images/readers.h"
#include "images/vips/vips.h"

namespace coverset {

Stored read_rarer(const std::filesystem::path& path, const Reading& how) {
  return with_vips([&] {
    VImage image = load_plain(path);
    check_pixels(image.width(), image.height());
    if (const unsigned shrink = jpeg_shrink(std::min(image.width(), image.height()), how);
        shrink > 1)
      image = load_plain(path, static_cast<int>(shrink));
    image = colour_bands(image.autorot());
    if (image.format() != VIPS_FORMAT_UCHAR && image.format() != VIPS_FORMAT_USHORT)
      fail(
          "its pixels are signed, floating-point or over 16 bits, so black and white are unknown. "
          "Save it with 8 or 16 unsigned bits");
    Stored stored = blank_image(image.width(), image.height(), image.bands(),
                                image.format() == VIPS_FORMAT_UCHAR ? 8 : 16, how);
    if (!how.header_only) write_into(stored.pixels.bytes, image);
    return stored;
  });
}

}  // namespace coverset
