#include <png.h>

#include "base/fail.h"
#include "images/readers.h"

namespace coverset {
namespace {

struct Png {
  Png() = default;
  ~Png() { png_destroy_read_struct(&reader, &info, nullptr); }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;

  png_structp reader = png_create_read_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_structp, const char* cause) { fail("it cannot be decoded ({})", cause); },
      [](png_structp, const char* /*warning*/) {});
  png_infop info = png_create_info_struct(reader);
};

/// libpng knows nothing of animation, and would give the first frame.
void read_still_header(const Png& png) {
  png_set_keep_unknown_chunks(png.reader, PNG_HANDLE_CHUNK_ALWAYS,
                              reinterpret_cast<png_const_bytep>("acTL"), 1);
  png_read_info(png.reader, png.info);
  png_unknown_chunkp control = nullptr;
  if (png_get_unknown_chunks(png.reader, png.info, &control) == 0 || control->size < 4) return;
  if (const png_uint_32 frames = png_get_uint_32(control->data); frames > 1)
    fail("it is an animation of {} frames; save each frame as an image", frames);
}

}  // namespace

std::optional<Stored> read_png(std::FILE* file, const Reading& how) {
  const Png png;
  if (png.info == nullptr) throw std::bad_alloc();
  png_init_io(png.reader, file);
  png_set_user_limits(png.reader, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  read_still_header(png);
  const std::size_t width = png_get_image_width(png.reader, png.info);
  const std::size_t height = png_get_image_height(png.reader, png.info);
  check_pixels(static_cast<std::int64_t>(width), static_cast<std::int64_t>(height));
  png_set_expand(png.reader);
  png_set_swap(png.reader);
  const int passes = png_set_interlace_handling(png.reader);
  png_read_update_info(png.reader, png.info);
  Stored image = blank_image(width, height, png_get_channels(png.reader, png.info),
                             png_get_bit_depth(png.reader, png.info), how);
  if (how.header_only) return image;
  png_uint_32 length = 0;
  if (png_bytep exif = nullptr; png_get_eXIf_1(png.reader, png.info, &length, &exif) != 0)
    image.orientation = orientation_in({exif, length});
  const std::size_t stride = image.pixels.bytes.size() / height;
  for (int pass = 0; pass < passes; ++pass) {
    for (std::size_t y = 0; y < height; ++y)
      png_read_row(png.reader, reinterpret_cast<png_bytep>(&image.pixels.bytes[y * stride]),
                   nullptr);
  }
  png_read_end(png.reader, nullptr);
  return image;
}

}  // namespace coverset
