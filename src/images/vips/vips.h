#pragma once

#include <vips/vips8>

#include <filesystem>
#include <mutex>
#include <shared_mutex>
#include <span>

#include "base/fail.h"
#include "base/text.h"
#include "images/picture.h"

// What the readers of images, slides and JPEG 2000 share.
namespace coverset {

using vips::VImage;

/// Starting libvips takes 50 ms, so it waits for the first image.
void start_vips();
std::shared_mutex& vips_mutex();

/// Turns libvips' failure into an InputError with the cause alone. All threads share its error
/// text, so work that fails is repeated alone to learn the cause. Calls must not nest.
/// `work` must open its own images: libvips keeps a tile that failed as black, so on an image that
/// stayed open the second try would succeed.
template <class Work>
auto with_vips(const Work& work) {
  start_vips();
  try {
    const std::shared_lock lock(vips_mutex());
    return work();
  } catch (const vips::VError&) {
    const std::scoped_lock lock(vips_mutex());
    vips_error_clear();
    try {
      return work();
    } catch (const vips::VError& error) {
      const std::string_view cause = error.what();
      fail("it cannot be decoded ({})", trimmed(cause.substr(0, cause.find('\n'))));
    }
  }
}

inline bool has_field(const VImage& image, const char* name) { return image.get_typeof(name) != 0; }
/// Empty if the image has no such field.
inline std::string_view text_field(const VImage& image, const char* name) {
  return has_field(image, name) ? image.get_string(name) : "";
}

/// Only as JPEG, PNG, TIFF, BMP or WebP, so that a misnamed file never reaches a PDF or SVG loader.
VImage load_plain(const std::filesystem::path& path, int jpeg_shrink = 1);
/// One band or three.
VImage colour_bands(const VImage& image);
VImage in_rgb(const VImage& image);
void write_into(std::span<std::byte> bytes, const VImage& image);
/// Of an image with three 8-bit bands.
Picture picture_of(const VImage& image);
VImage image_of(const Picture& picture);

}  // namespace coverset
