#include "images/vips/vips.h"
#include "formats/foreign_formats.h"

#include <unistd.h>

#include "images/vips/bmp.h"
#include "images/vips/tiff.h"

namespace coverset {

void start_vips() {
  // libvips would wait for ever on threads that a forked process does not have.
  static const pid_t first_user = ::getpid();
  if (::getpid() != first_user) {
    fail<Error>(
        "a forked process cannot use libvips once its parent has. Start workers with spawn or "
        "forkserver, or fork them before the first image");
  }
  static std::once_flag started;
  std::call_once(started, [] {
    // Its warnings name no file, and whatever matters comes back as an error.
    g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, [](auto, auto, auto, auto) {}, nullptr);
    if (VIPS_INIT("coverset") != 0)
      fail<Error>("the image library (libvips) cannot start: {}", vips_error_buffer());
    vips_cache_set_max(0);
    vips_concurrency_set(1);  // Images are decoded side by side instead.
  });
}

std::shared_mutex& vips_mutex() {
  static std::shared_mutex alone;
  return alone;
}

VImage load_plain(const std::filesystem::path& path, int jpeg_shrink) {
  const auto source = vips::VSource::new_from_file(path.c_str());
  const auto is_a = [&](const char* loader) {
    return vips_foreign_is_a_source(loader, source.get_source()) != 0;
  };
  const auto failing_on = [](VipsFailOn level) { return VImage::option()->set("fail_on", level); };
  // libjpeg only warns of corrupt data, and paints the rest grey.
  if (is_a("jpegload_source"))
    return VImage::jpegload_source(source,
                                   failing_on(VIPS_FAIL_ON_WARNING)->set("shrink", jpeg_shrink));
  if (is_a("pngload_source")) return VImage::pngload_source(source, failing_on(VIPS_FAIL_ON_ERROR));
  if (is_bmp(source)) return load_bmp(source);
  if (is_a("webpload_source")) {
    VImage image = VImage::webpload_source(source, failing_on(VIPS_FAIL_ON_ERROR));
    if (const int frames = vips_image_get_n_pages(image.get_image()); frames > 1)
      fail("it is an animation of {} frames; save each frame as an image", frames);
    return image;
  }
  if (!is_a("tiffload_source"))
    fail("{}",
         describe_foreign(path).value_or("it is not a JPEG, PNG, TIFF, BMP, WebP or DICOM image"));
  return load_tiff(path);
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

VImage in_rgb(const VImage& image) {
  return image.bands() == 1 ? VImage::bandjoin({image, image, image}) : image;
}

void write_into(std::span<std::byte> bytes, const VImage& image) {
  image.write(VImage::new_from_memory(bytes.data(), bytes.size(), image.width(), image.height(),
                                      image.bands(), image.format()));
}

Picture picture_of(const VImage& image) {
  std::size_t bytes = 0;
  const std::unique_ptr<std::uint8_t, void (*)(void*)> pixels(
      static_cast<std::uint8_t*>(image.write_to_memory(&bytes)), g_free);
  return {{static_cast<std::size_t>(image.width()), static_cast<std::size_t>(image.height())},
          {pixels.get(), pixels.get() + bytes}};
}

VImage image_of(const Picture& picture) {
  return VImage::new_from_memory_copy(picture.pixels.data(), picture.pixels.size(),
                                      static_cast<int>(picture.size.width),
                                      static_cast<int>(picture.size.height), 3, VIPS_FORMAT_UCHAR);
}

}  // namespace coverset
