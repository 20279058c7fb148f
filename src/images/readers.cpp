#include "images/readers.h"

#include <libexif/exif-data.h>
#include <algorithm>
#include <array>
#include <bit>
#include <memory>

#include "base/fail.h"
#include "images/vips/entries.h"

namespace coverset {

unsigned jpeg_shrink(std::size_t shorter_side, const Reading& how) {
  if (!how.sufficient_side) return 1;
  return std::bit_floor(
      static_cast<unsigned>(std::clamp<std::size_t>(shorter_side / *how.sufficient_side, 1, 8)));
}

int orientation_in(std::span<const unsigned char> exif) {
  std::vector<unsigned char> marked{'E', 'x', 'i', 'f', 0, 0};
  marked.insert(marked.end(), exif.begin(), exif.end());
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(marked.data(), static_cast<unsigned>(marked.size())),
      exif_data_unref);
  const ExifEntry* const entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->size < 2) return 1;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  return entry->format == EXIF_FORMAT_LONG && entry->size >= 4
             ? static_cast<int>(exif_get_long(entry->data, order))
             : exif_get_short(entry->data, order);
}

Stored blank_image(std::size_t width, std::size_t height, std::size_t channels, std::size_t bits,
                   const Reading& how) {
  constexpr std::size_t largest = std::size_t{1} << 31;
  check_pixels(static_cast<std::int64_t>(std::min(width, largest)),
               static_cast<std::int64_t>(std::min(height, largest)));
  return {{height, width, channels, bits,
           std::vector<std::byte>(how.header_only ? 0 : height * width * channels * bits / 8)}};
}

Stored read_image(const std::filesystem::path& path, const Reading& how) {
  const std::unique_ptr<std::FILE, void (*)(std::FILE*)> file(
      std::fopen(path.c_str(), "rbe"), [](std::FILE* own) { static_cast<void>(std::fclose(own)); });
  if (!file) fail("it cannot be opened");
  std::array<char, 4> first{};
  const std::string_view mark(first.data(), std::fread(first.data(), 1, first.size(), file.get()));
  if (std::fseek(file.get(), 0, SEEK_SET) != 0) fail("it cannot be read");
  std::optional<Stored> image;
  if (mark.starts_with("\xFF\xD8")) image = read_jpeg(file.get(), how);
  if (mark == "\x89PNG") image = read_png(file.get(), how);
  if (mark.starts_with("II") || mark.starts_with("MM")) image = read_tiff(path, how);
  if (image) return *std::move(image);
  if (!is_built(parts::vips))
    fail(
        "it is not a JPEG, a PNG or a TIFF of one page in strips, in grey or RGB, which are what "
        "this build reads. The conda package and `make build` also read BMP, WebP, and the rarer "
        "kinds");
  return load<VipsEntries>().read_rarer(path, how);
}

}  // namespace coverset
