#include "images/vips/jpeg_2000.h"

#include <utility>

#include "images/vips/vips.h"

namespace coverset {

std::vector<std::byte> read_jpeg_2000(std::string_view stream, Size size, std::size_t channels,
                                      std::size_t bits) {
  const bool wide = bits > 8;
  return with_vips([&] {
    const std::unique_ptr<VipsBlob, void (*)(VipsBlob*)> blob(
        vips_blob_new(nullptr, stream.data(), stream.size()),
        [](VipsBlob* x) { vips_area_unref(VIPS_AREA(x)); });
    VImage image =
        VImage::jp2kload_buffer(blob.get(), VImage::option()->set("fail_on", VIPS_FAIL_ON_ERROR));
    if (std::cmp_not_equal(image.width(), size.width) ||
        std::cmp_not_equal(image.height(), size.height) ||
        std::cmp_not_equal(image.bands(), channels) || bits > 16) {
      fail("its JPEG 2000 frame does not have the shape that its tags give");
    }
    // libvips moves the bits to the top of their bytes.
    const auto room = 8 * static_cast<int>(vips_format_sizeof(image.format()));
    image = (image.cast(VIPS_FORMAT_INT) >> (room - image.get_int(VIPS_META_BITS_PER_SAMPLE)) &
             (wide ? 0xFFFF : 0xFF))
                .cast(wide ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR);
    std::vector<std::byte> bytes(size.width * size.height * channels * (wide ? 2 : 1));
    write_into(bytes, image);
    return bytes;
  });
}

}  // namespace coverset
