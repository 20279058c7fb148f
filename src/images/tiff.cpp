#include <tiffio.h>
#include <array>
#include <charconv>
#include <memory>
#include <vector>

#include "base/fail.h"
#include "images/readers.h"

namespace coverset {
namespace {

int keep_first_error(TIFF* /*file*/, void* cause, const char* /*module*/, const char* format,
                     va_list values) {
  std::array<char, 256> text{};
  static_cast<void>(std::vsnprintf(text.data(), text.size(), format, values));
  if (auto& first = *static_cast<std::string*>(cause); first.empty()) first = text.data();
  return 1;
}

template <class Number = std::uint16_t>
Number tag_of(TIFF* file, std::uint32_t tag, Number otherwise = 0) {
  TIFFGetFieldDefaulted(file, tag, &otherwise);
  return otherwise;
}

class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path) {
    const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first_error, &cause_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_first_error, &warning_);
    file_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
    if (!file_) refuse();
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  TIFF* get() const { return file_.get(); }
  [[noreturn]] void refuse() const { fail("it cannot be decoded ({})", cause_); }

 private:
  mutable std::string cause_;  // libtiff writes both.
  mutable std::string warning_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> file_{nullptr, TIFFClose};
};

std::string_view description_of(TIFF* file) {
  return tag_of<const char*>(file, TIFFTAG_IMAGEDESCRIPTION, "");
}

bool is_ome(TIFF* file) { return description_of(file).find("<OME") != std::string_view::npos; }

Size page_size(TIFF* file) {
  return {tag_of<std::uint32_t>(file, TIFFTAG_IMAGEWIDTH),
          tag_of<std::uint32_t>(file, TIFFTAG_IMAGELENGTH)};
}

/// ImageJ and tifffile may give a whole stack the tags of one page, and say so only in words.
void refuse_described_stack(std::string_view description) {
  constexpr std::string_view count = "\nimages=";
  std::size_t images = 1;
  if (const std::size_t at = description.find(count);
      at != std::string_view::npos &&
      (description.starts_with("ImageJ=") || description.starts_with("SCIFIO=")))
    std::from_chars(description.data() + at + count.size(), description.data() + description.size(),
                    images);
  if (images > 1) fail("it is a stack of {} pages; save each page as an image", images);
  if (description.starts_with(R"({"shape":)") &&
      description.find(R"("truncated": true)") != std::string_view::npos)
    fail("it is a stack of pages; save each page as an image");
}

/// Leaves the file at any of its pages. OME's own description says what its pages are.
void check_pages(TIFF* file) {
  if (is_ome(file)) return;
  refuse_described_stack(description_of(file));
  const Size first = page_size(file);
  const auto refuse_larger = [&] {
    if (const Size size = page_size(file); size.width * size.height > first.width * first.height) {
      fail(
          "its first page, of {} x {} pixels, may be only a thumbnail, since another has {} x {}. "
          "Save the right page as an image",
          first.width, first.height, size.width, size.height);
    }
  };
  std::uint16_t count = 0;
  const std::uint64_t* offsets = nullptr;
  TIFFGetField(file, TIFFTAG_SUBIFD, &count, &offsets);
  const std::vector<std::uint64_t> nested(offsets, offsets + count);
  while (TIFFLastDirectory(file) == 0 && TIFFReadDirectory(file) != 0) {
    refuse_larger();
    if (const Size size = page_size(file); size.width == first.width && size.height == first.height)
      fail("it is a stack of {} pages; save each page as an image", TIFFNumberOfDirectories(file));
  }
  for (const std::uint64_t offset : nested) {
    if (TIFFSetSubDirectory(file, offset) != 0) refuse_larger();
  }
}

/// One page of grey or RGB, in strips, with nothing to convert.
bool is_common(TIFF* file) {
  const auto channels = tag_of(file, TIFFTAG_SAMPLESPERPIXEL);
  const auto bits = tag_of(file, TIFFTAG_BITSPERSAMPLE);
  const auto colours = tag_of(file, TIFFTAG_PHOTOMETRIC);
  const auto compression = tag_of(file, TIFFTAG_COMPRESSION);
  std::uint16_t extras = 0;
  const std::uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(file, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
  return TIFFIsTiled(file) == 0 && TIFFLastDirectory(file) != 0 && (bits == 8 || bits == 16) &&
         ((colours == PHOTOMETRIC_MINISBLACK && channels <= 2) ||
          (colours == PHOTOMETRIC_RGB && (channels == 3 || channels == 4))) &&
         (extras == 0 || kinds[0] != EXTRASAMPLE_ASSOCALPHA) &&
         tag_of(file, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_UINT &&
         (channels == 1 || tag_of(file, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_CONTIG) &&
         compression != COMPRESSION_JPEG && compression != COMPRESSION_OJPEG &&
         TIFFIsCODECConfigured(compression) != 0 && !is_ome(file);
}

}  // namespace

void check_first_tiff_page(const std::filesystem::path& path) { check_pages(TiffFile(path).get()); }

std::optional<Stored> read_tiff(const std::filesystem::path& path, const Reading& how) {
  const TiffFile tiff(path);
  TIFF* const file = tiff.get();
  const bool common = is_common(file);
  const std::uint64_t first_page = TIFFCurrentDirOffset(file);
  check_pages(file);
  if (!common) return std::nullopt;
  if (TIFFCurrentDirOffset(file) != first_page && TIFFSetDirectory(file, 0) == 0) tiff.refuse();
  const Size size = page_size(file);
  Stored image = blank_image(size.width, size.height, tag_of(file, TIFFTAG_SAMPLESPERPIXEL),
                             tag_of(file, TIFFTAG_BITSPERSAMPLE), how);
  image.orientation = tag_of(file, TIFFTAG_ORIENTATION);
  std::span<std::byte> rest = image.pixels.bytes;
  for (std::uint32_t strip = 0; !rest.empty(); ++strip) {
    const tmsize_t read = TIFFReadEncodedStrip(file, strip, rest.data(), std::ssize(rest));
    if (read <= 0) tiff.refuse();
    rest = rest.subspan(static_cast<std::size_t>(read));
  }
  return image;
}

}  // namespace coverset
