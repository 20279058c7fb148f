#include <vips/vips8>

#include <mutex>
#include <shared_mutex>

#include "coverset/limits.h"
#include "data/fail.h"
#include "data/files.h"
#include "data/text.h"
#include "images/picture.h"

namespace coverset {
namespace {

using vips::VImage;

/// Starting libvips takes 50 ms, so it waits for the first image.
void start_vips() {
  static std::once_flag started;
  std::call_once(started, [] {
    // Its warnings name no file, and whatever matters comes back as an error.
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, [](auto, auto, auto, auto) {}, nullptr);
    if (VIPS_INIT("coverset") != 0) fail<Error>("libvips cannot start: {}", vips_error_buffer());
    vips_cache_set_max(0);
    vips_concurrency_set(1);  // Images are decoded side by side instead.
  });
}

/// Only these three loaders, so that a misnamed file never reaches one for PDF or SVG.
VImage load(const std::filesystem::path& path) {
  const auto source = vips::VSource::new_from_file(path.c_str());
  const auto is_a = [&](const char* loader) {
    return vips_foreign_is_a_source(loader, source.get_source()) != 0;
  };
  const auto failing_on = [](VipsFailOn level) { return VImage::option()->set("fail_on", level); };
  // libjpeg only warns of corrupt data, and paints the rest grey.
  if (is_a("jpegload_source"))
    return VImage::jpegload_source(source, failing_on(VIPS_FAIL_ON_WARNING));
  if (is_a("pngload_source")) return VImage::pngload_source(source, failing_on(VIPS_FAIL_ON_ERROR));
  if (!is_a("tiffload_source")) fail("it is not a JPEG, PNG or TIFF image");

  VImage image = VImage::tiffload_source(source, failing_on(VIPS_FAIL_ON_ERROR));
  if (const int pages = vips_image_get_n_pages(image.get_image()); pages > 1) {
    // Smaller later pages are a pyramid or a thumbnail.
    const VImage next = VImage::tiffload(path.c_str(), VImage::option()->set("page", 1));
    if (next.width() == image.width() && next.height() == image.height()) {
      fail("it is a stack of {} pages; save each page as an image", pages);
    }
  }
  return image;
}

VImage colour_bands(const VImage& image) {
  if (image.interpretation() == VIPS_INTERPRETATION_CMYK ||
      image.interpretation() == VIPS_INTERPRETATION_LABQ ||
      image.interpretation() == VIPS_INTERPRETATION_LABS) {
    return image.colourspace(VIPS_INTERPRETATION_sRGB)
        .extract_band(0, VImage::option()->set("n", 3));
  }
  if (image.bands() > 4) fail("it has {} channels; only grey and colour are read", image.bands());
  return image.extract_band(0, VImage::option()->set("n", image.bands() < 3 ? 1 : 3));
}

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

Picture read_picture(const std::filesystem::path& path) {
  VImage image = load(path);
  if (static_cast<std::size_t>(image.width()) * static_cast<std::size_t>(image.height()) >
      limits::pixels) {
    fail("its {} x {} pixels pass the limit of {}", image.width(), image.height(), limits::pixels);
  }
  image = eight_bit(colour_bands(image.autorot()));
  if (image.bands() == 1) image = VImage::bandjoin({image, image, image});
  return picture_of(image);
}

}  // namespace

Picture picture_of(const VImage& image) {
  std::size_t bytes = 0;
  const std::unique_ptr<std::uint8_t, void (*)(void*)> pixels(
      static_cast<std::uint8_t*>(image.write_to_memory(&bytes)), g_free);
  return {{static_cast<std::size_t>(image.width()), static_cast<std::size_t>(image.height())},
          {pixels.get(), pixels.get() + bytes}};
}

Picture decode(const std::filesystem::path& path) {
  if (const auto reason = why_unreadable(path)) throw InputError(*reason);
  start_vips();
  // All threads share libvips' error text, so a failure is repeated alone to learn its cause.
  static std::shared_mutex alone;
  try {
    const std::shared_lock lock(alone);
    return read_picture(path);
  } catch (const vips::VError&) {
    const std::scoped_lock lock(alone);
    vips_error_clear();
    try {
      return read_picture(path);
    } catch (const vips::VError& error) {
      const std::string_view cause = error.what();
      fail("it cannot be decoded ({})", trimmed(cause.substr(0, cause.find('\n'))));
    }
  }
}

}  // namespace coverset
