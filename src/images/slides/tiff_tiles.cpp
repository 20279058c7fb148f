#include "images/slides/tiff_tiles.h"

#include <gio/gio.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "coverset/limits.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;
using Bytes = std::vector<std::uint8_t>;

/// One page of an open file. Not safe among threads.
class TileDecoder {
 public:
  TileDecoder(const fs::path& path, TiffPage page) {
    TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, note, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note, this);
    tiff_.reset(TIFFOpenExt(path.c_str(), "rm", options));  // A mapped file counts as memory.
    TIFFOpenOptionsFree(options);
    if (const char* software = nullptr;
        tiff_ && TIFFGetField(tiff(), TIFFTAG_SOFTWARE, &software) != 0)
      software_ = software;
    std::uint16_t count = 0;
    const std::uint64_t* offsets = nullptr;
    if (!tiff_ || TIFFSetDirectory(tiff(), static_cast<tdir_t>(page.page)) == 0 ||
        (page.subifd >= 0 &&
         (TIFFGetField(tiff(), TIFFTAG_SUBIFD, &count, &offsets) == 0 || page.subifd >= count ||
          TIFFSetSubDirectory(tiff(), offsets[page.subifd]) == 0))) {
      fail("it cannot be decoded ({})", complaint_);
    }
    if (is_ycbcr_jpeg()) TIFFSetField(tiff(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }
  TileDecoder(const TileDecoder&) = delete;
  TileDecoder& operator=(const TileDecoder&) = delete;

  bool has_planes() const {
    return field(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE &&
           field(TIFFTAG_SAMPLESPERPIXEL) > 1;
  }
  bool is_tiled() const { return TIFFIsTiled(tiff()) != 0; }
  bool is_deflated() const {
    const int compression = field(TIFFTAG_COMPRESSION);
    return compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE;
  }
  bool has_codec() const { return TIFFIsCODECConfigured(field(TIFFTAG_COMPRESSION)) != 0; }

  /// Whether the samples are the image's pixels as they stand, unlike a palette's.
  bool gives_pixels_of(const VImage& image) const {
    const int colours = field(TIFFTAG_PHOTOMETRIC);
    std::uint16_t extras = 0;
    const std::uint16_t* kinds = nullptr;
    TIFFGetField(tiff(), TIFFTAG_EXTRASAMPLES, &extras, &kinds);
    return (colours == PHOTOMETRIC_RGB || colours == PHOTOMETRIC_MINISBLACK || is_ycbcr_jpeg()) &&
           (has_codec() || (is_jpeg_2000() && !is_ycbcr_jpeg_2000())) &&
           std::count(kinds, kinds + extras, EXTRASAMPLE_ASSOCALPHA) == 0 &&
           field(TIFFTAG_SAMPLESPERPIXEL) == image.bands() &&
           field(TIFFTAG_BITSPERSAMPLE) == 8 * vips_format_sizeof(image.format());
  }

  /// Of the tile that holds this pixel. Empty if the scanner left it out.
  Bytes decode(int x, int y, int plane) {
    const std::uint32_t tile = tile_at(x, y, plane);
    if (is_unwritten(x, y, plane)) return {};
    complaint_.clear();
    const std::uint64_t bytes = TIFFTileSize64(tiff());
    // As much as the largest image with four channels takes.
    if (bytes > 4 * limits::pixels)
      fail("its tiles of {} bytes exceed the limit of {}", bytes, 4 * limits::pixels);
    Bytes samples(bytes);
    if (is_jpeg_2000()) return decode_jpeg_2000(tile, samples.size());
    if (is_deflated()) check_deflated(tile, samples);
    // libjpeg only warns of corrupt data, and paints the rest grey.
    if (TIFFReadEncodedTile(tiff(), tile, samples.data(), std::ssize(samples)) < 0 ||
        !complaint_.empty())
      fail("{}", complaint_);
    return samples;
  }

  bool has_bytes(int x, int y) const {
    return TIFFGetStrileByteCount(tiff(), tile_at(x, y, 0)) > 0;
  }
  bool is_unwritten(int x, int y, int plane) const {
    const std::uint32_t tile = tile_at(x, y, plane);
    int missing = 0;
    return TIFFGetStrileByteCount(tiff(), tile) == 0 &&
           TIFFGetStrileOffsetWithErr(tiff(), tile, &missing) == 0 && missing == 0;
  }

 private:
  static int note(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                  va_list arguments) {
    static constexpr auto harmless = std::to_array<std::string_view>(
        {"Old-style LZW", "old-style JPEG", "encoded with progressive mode"});
    std::array<char, 256> text{};
    static_cast<void>(std::vsnprintf(text.data(), text.size(), format, arguments));
    std::string& complaint = static_cast<TileDecoder*>(self)->complaint_;
    if (complaint.empty() && std::ranges::none_of(harmless, [&](std::string_view part) {
          return std::string_view(text.data()).find(part) != std::string_view::npos;
        }))
      complaint = text.data();
    return 1;
  }

  TIFF* tiff() const { return tiff_.get(); }
  std::uint16_t field(std::uint32_t tag) const {
    std::uint16_t value = 0;
    TIFFGetFieldDefaulted(tiff(), tag, &value);
    return value;
  }
  std::uint32_t tile_at(int x, int y, int plane) const {
    return TIFFComputeTile(tiff(), static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y), 0,
                           static_cast<std::uint16_t>(plane));
  }
  bool is_ycbcr_jpeg() const {
    return field(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
           field(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG && !has_planes();
  }
  bool is_jpeg_2000() const {
    const int compression = field(TIFFTAG_COMPRESSION);
    return (compression >= 33003 && compression <= 33005) || compression == COMPRESSION_JP2000;
  }

  /// The tags do not say. Aperio and libvips store YCbCr under the codes that Bio-Formats and
  /// tifffile use for RGB, and libvips would convert them all.
  bool is_ycbcr_jpeg_2000() const {
    return field(TIFFTAG_COMPRESSION) <= 33004 && !has_planes() &&
           std::ranges::none_of(
               std::array{"Bio-Formats", "raw2ometiff", "tifffile"},
               [&](const char* name) { return software_.find(name) != std::string::npos; });
  }

  Bytes read_packed(std::uint32_t tile, std::size_t unpacked) {
    // No codec doubles its input, so a larger count is damage, and must not be allocated.
    Bytes packed(
        std::min<std::uint64_t>(TIFFGetStrileByteCount(tiff(), tile), 2 * unpacked + 4096));
    if (TIFFReadRawTile(tiff(), tile, packed.data(), std::ssize(packed)) <= 0)
      fail("{}", complaint_);
    return packed;
  }

  /// libtiff stops once the tile is full, and so may never reach the checksum.
  void check_deflated(std::uint32_t tile, Bytes& room) {
    const Bytes packed = read_packed(tile, room.size());
    const std::unique_ptr<GZlibDecompressor, void (*)(void*)> zlib(
        g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_ZLIB), g_object_unref);
    gsize read = 0;
    gsize written = 0;
    if (g_converter_convert(G_CONVERTER(zlib.get()), packed.data(), packed.size(), room.data(),
                            room.size(), G_CONVERTER_INPUT_AT_END, &read, &written,
                            nullptr) != G_CONVERTER_FINISHED)
      fail("its deflated data is damaged");
  }

  Bytes decode_jpeg_2000(std::uint32_t tile, std::size_t size) {
    const Bytes packed = read_packed(tile, size);
    const VImage plane =
        VImage::jp2kload_source(vips::VSource::new_from_memory(packed.data(), packed.size()),
                                VImage::option()->set("fail_on", VIPS_FAIL_ON_WARNING));
    if (VIPS_IMAGE_SIZEOF_IMAGE(plane.get_image()) != size)
      fail("a JPEG 2000 tile has another size");
    return picture_of(plane).pixels;
  }

  std::string software_;
  std::string complaint_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

/// Who knows what a tile without bytes shows.
enum class EmptyTiles { ours, the_readers };

/// Paints libvips' regions, each of which lies in one tile. Safe among threads.
class TilePainter {
 public:
  TilePainter(VImage image, fs::path path, TiffPage page, EmptyTiles empty_tiles)
      : image_(std::move(image)), path_(std::move(path)), page_(page), empty_tiles_(empty_tiles) {
    const auto decoder = take_decoder();
    direct_ = empty_tiles == EmptyTiles::ours && decoder->gives_pixels_of(image_);
    if (empty_tiles == EmptyTiles::ours && decoder->has_planes()) planes_ = image_.bands();
    if (planes_ > 1 && !direct_)
      fail("it is in separate planes, whose compression or colours cannot be read");
  }

  static int generate(VipsRegion* out, void* /*sequence*/, void* self, void* /*unused*/,
                      gboolean* /*stop*/) {
    try {
      static_cast<TilePainter*>(self)->paint(out);
      return 0;
    } catch (const vips::VError&) {
      return -1;  // Its text is in libvips' buffer already.
    } catch (const std::exception& error) {
      vips_error("TIFF", "%s", error.what());
      return -1;
    }
  }

 private:
  std::unique_ptr<TileDecoder> take_decoder() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<TileDecoder>(path_, page_);
    auto decoder = std::move(idle_.back());
    idle_.pop_back();
    return decoder;
  }

  void paint(VipsRegion* out) {
    auto decoder = take_decoder();
    const auto [x, y, width, height] = out->valid;
    if (direct_) {
      for (int plane = 0; plane < planes_; ++plane) copy(decoder->decode(x, y, plane), plane, out);
    } else if (empty_tiles_ == EmptyTiles::ours && decoder->is_unwritten(x, y, 0)) {
      copy({}, 0, out);
    } else {
      if (decoder->has_codec() && (empty_tiles_ == EmptyTiles::ours || decoder->has_bytes(x, y)))
        decoder->decode(x, y, 0);  // Only to find damage.
      vips_region_copy(image_.region(x, y, width, height).get_region(), out, &out->valid, x, y);
    }
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(decoder));
  }

  void copy(Bytes samples, int plane, VipsRegion* out) const {
    const auto [x, y, width, height] = out->valid;
    const auto pixel = static_cast<std::ptrdiff_t>(VIPS_IMAGE_SIZEOF_PEL(out->im));
    const std::ptrdiff_t part = pixel / planes_;
    const std::ptrdiff_t line = part * tile_width_;
    samples.resize(static_cast<std::size_t>(line * height), 255);
    for (int row = 0; row < height; ++row) {
      const std::uint8_t* from = samples.data() + row * line;
      std::uint8_t* to = VIPS_REGION_ADDR(out, x, y + row) + plane * part;
      if (planes_ == 1) {
        std::copy_n(from, width * pixel, to);
      } else {
        for (int i = 0; i < width; ++i) std::copy_n(from + i * part, part, to + i * pixel);
      }
    }
  }

  VImage image_;
  fs::path path_;
  TiffPage page_;
  EmptyTiles empty_tiles_;
  int tile_width_ = image_.get_int("tile-width");
  int planes_ = 1;
  bool direct_ = false;
  std::mutex mutex_;
  std::vector<std::unique_ptr<TileDecoder>> idle_;
};

VImage painted(const VImage& image, const fs::path& path, TiffPage page, EmptyTiles empty_tiles) {
  const VImage tiles(vips_image_new());
  auto* const painter = new TilePainter(image, path, page, empty_tiles);
  g_object_set_data_full(G_OBJECT(tiles.get_image()), "painter", painter,
                         [](void* owned) { delete static_cast<TilePainter*>(owned); });
  if (vips_image_pipelinev(tiles.get_image(), VIPS_DEMAND_STYLE_SMALLTILE, image.get_image(),
                           nullptr) != 0 ||
      vips_image_generate(tiles.get_image(), nullptr, TilePainter::generate, nullptr, painter,
                          nullptr) != 0)
    throw vips::VError();
  const int width = image.get_int("tile-width");
  return tiles.tilecache(VImage::option()
                             ->set("tile_width", width)
                             ->set("tile_height", image.get_int("tile-height"))
                             ->set("max_tiles", 2 * (1 + image.width() / width))
                             ->set("threaded", true));
}

}  // namespace

VImage with_strict_tiles(const VImage& image, const fs::path& path, TiffPage page) {
  return painted(image, path, page, EmptyTiles::ours);
}

void add_deflate_checks(std::span<VImage> levels, const fs::path& path) {
  for (TiffPage page; !levels.empty(); ++page.page) {
    const TileDecoder decoder(path, page);
    if (!decoder.is_tiled()) continue;
    if (decoder.is_deflated()) levels[0] = painted(levels[0], path, page, EmptyTiles::the_readers);
    levels = levels.subspan(1);
  }
}

}  // namespace coverset
