#include "absent/absent.h"
#include "formats/file_kinds.h"
#include "images/dicom/dicom.h"
#include "images/readers.h"
#include "images/tiles.h"

namespace coverset {
namespace {

[[noreturn]] void lacks_vips() { lacks("DICOM, slides or augmented copies", "libvips and DCMTK"); }

}  // namespace

Stored read_rarer(const std::filesystem::path&, const Reading&) {
  fail(
      "it is not a JPEG, a PNG or a TIFF of one page in strips, in grey or RGB, which are what "
      "this build reads. The conda package and `make build` also read BMP, WebP, and the rarer "
      "kinds");
}

bool is_slide(const std::filesystem::path& path) { return is_scanned_slide(path); }
bool is_lesser_part(const std::filesystem::path&) { lacks_vips(); }
std::unique_ptr<TileReader> open_slide(const std::filesystem::path&) { lacks_vips(); }
Picture altered(const Picture&, const Alteration&) { lacks_vips(); }

Survey survey_dicom(const std::filesystem::path&) { lacks_vips(); }
Picture decode_dicom(const std::filesystem::path&, std::optional<std::size_t>, std::size_t) {
  lacks_vips();
}

}  // namespace coverset
