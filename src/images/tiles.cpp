#include "images/tiles.h"

#include "formats/file_kinds.h"
#include "images/vips/entries.h"

namespace coverset {

std::unique_ptr<TileReader> open_slide(const std::filesystem::path& path) {
  return load<VipsEntries>().open_pyramid(path);
}

bool is_slide(const std::filesystem::path& path) {
  if ((is_tiff(path) || is_dicom(path)) && is_built(parts::vips))
    return load<VipsEntries>().is_saved_as_slide(path);
  return is_scanned_slide(path);
}

}  // namespace coverset
