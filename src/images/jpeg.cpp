#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "base/fail.h"
#include "images/readers.h"

// It needs <cstdio> before it.
#include <jpeglib.h>
// And this needs that.
#include <jerror.h>

namespace coverset {
namespace {

[[noreturn]] void throw_jpeg_error(j_common_ptr codec) {
  std::array<char, JMSG_LENGTH_MAX> cause{};
  codec->err->format_message(codec, cause.data());
  fail("it cannot be decoded ({})", cause.data());
}

/// Whether the warning is of a header that is odd, and has no bearing on the pixels. Once a scan
/// has begun, spare bytes may be pixels that the decoder has lost its place in.
bool is_harmless(j_common_ptr codec) {
  const int warning = codec->err->msg_code;
  return warning == JWRN_JFIF_MAJOR || warning == JWRN_NOT_SEQUENTIAL ||
         (warning == JWRN_EXTRANEOUS_DATA &&
          reinterpret_cast<j_decompress_ptr>(codec)->input_scan_number == 0);
}

template <class Codec>
struct Jpeg : Codec {
  Jpeg() : Codec() {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = throw_jpeg_error;
    // libjpeg only warns of corrupt data, and paints the rest grey.
    errors.emit_message = [](j_common_ptr codec, int level) {
      if (level < 0 && !is_harmless(codec)) throw_jpeg_error(codec);
    };
  }
  ~Jpeg() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<Codec*>(this))); }
  Jpeg(const Jpeg&) = delete;
  Jpeg& operator=(const Jpeg&) = delete;

  jpeg_error_mgr errors{};
};

int orientation_of(const jpeg_decompress_struct& jpeg) {
  constexpr std::size_t mark = 6;
  for (const jpeg_marker_struct* marker = jpeg.marker_list; marker != nullptr;
       marker = marker->next) {
    const std::span<const unsigned char> data(marker->data, marker->data_length);
    if (data.size() > mark && std::equal(data.begin(), data.begin() + 4, "Exif"))
      return orientation_in(data.subspan(mark));
  }
  return 1;
}

}  // namespace

std::optional<Stored> read_jpeg(std::FILE* file, const Reading& how) {
  Jpeg<jpeg_decompress_struct> jpeg;
  jpeg_create_decompress(&jpeg);
  jpeg_stdio_src(&jpeg, file);
  jpeg_save_markers(&jpeg, JPEG_APP0 + 1, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  if (jpeg.data_precision != 8 || (jpeg.num_components != 1 && jpeg.num_components != 3))
    return std::nullopt;
  check_pixels(jpeg.image_width, jpeg.image_height);
  const unsigned shrink = jpeg.scale_denom =
      jpeg_shrink(std::min(jpeg.image_width, jpeg.image_height), how);
  jpeg.scale_num = 1;
  // A last pixel that the picture fills only in part is left out.
  Stored image = blank_image(jpeg.image_width / shrink, jpeg.image_height / shrink,
                             jpeg.num_components, 8, how);
  if (how.header_only) return image;
  image.orientation = orientation_of(jpeg);
  jpeg_start_decompress(&jpeg);
  std::vector<std::byte> line(std::size_t{jpeg.output_width} * jpeg.output_components);
  auto* start = reinterpret_cast<JSAMPLE*>(line.data());
  const std::size_t stride = image.pixels.width * image.pixels.channels;
  for (std::size_t y = 0; y < image.pixels.height; ++y) {
    jpeg_read_scanlines(&jpeg, &start, 1);
    std::copy_n(line.begin(), stride, &image.pixels.bytes[y * stride]);
  }
  return image;
}

std::string write_jpeg(const Picture& picture, int quality) {
  unsigned char* bytes = nullptr;
  unsigned long length = 0;
  Jpeg<jpeg_compress_struct> jpeg;
  jpeg_create_compress(&jpeg);
  jpeg_mem_dest(&jpeg, &bytes, &length);
  jpeg.image_width = static_cast<JDIMENSION>(picture.size.width);
  jpeg.image_height = static_cast<JDIMENSION>(picture.size.height);
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, quality, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  for (std::size_t y = 0; y < picture.size.height; ++y) {
    auto* line = const_cast<JSAMPLE*>(&picture.pixels[3 * y * picture.size.width]);
    jpeg_write_scanlines(&jpeg, &line, 1);
  }
  jpeg_finish_compress(&jpeg);
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  return {reinterpret_cast<const char*>(bytes), length};
}

}  // namespace coverset
