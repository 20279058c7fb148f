#include <algorithm>
#include <bit>

#include "data/fail.h"
#include "data/files.h"
#include "formats/file_kinds.h"
#include "images/dicom.h"
#include "images/vips.h"

namespace coverset {
namespace {

/// Scanners often keep 8 or 12 bits in a 16-bit file, which at full range would be all but black.
VImage eight_bit(const VImage& image) {
  if (image.format() == VIPS_FORMAT_UCHAR) return image;
  if (image.format() != VIPS_FORMAT_USHORT) {
    fail("its pixels are signed, floating-point or over 16 bits, so black and white are unknown");
  }
  const VImage pixels = image.copy_memory();
  const double brightest = pixels.max();
  double white = 65535;
  if (brightest <= 4095) white = brightest <= 255 ? 255 : 4095;
  return pixels.linear(255 / white, 0.5).cast(VIPS_FORMAT_UCHAR);
}

Picture read_picture(const std::filesystem::path& path,
                     std::optional<std::size_t> sufficient_side) {
  VImage image = load_plain(path);
  check_pixels(image.width(), image.height());
  if (sufficient_side) {
    const auto side = static_cast<std::size_t>(std::min(image.width(), image.height()));
    const std::size_t shrink = std::bit_floor(std::min<std::size_t>(side / *sufficient_side, 8));
    if (shrink > 1) image = load_plain(path, static_cast<int>(shrink));
  }
  return picture_of(in_rgb(eight_bit(colour_bands(image.autorot()))));
}

}  // namespace

Picture decode(const std::filesystem::path& path, std::optional<std::size_t> frame,
               std::optional<std::size_t> sufficient_side) {
  if (const auto reason = why_unreadable(path)) throw InputError(*reason);
  if (is_dicom(path)) return decode_dicom(path, frame);
  return with_vips([&] { return read_picture(path, sufficient_side); });
}

}  // namespace coverset
