#include "images/slides/dicom_slide.h"

#include "images/dicom/entries.h"
#include "images/slides/levels.h"

namespace coverset {
namespace {

bool stands_for(const std::filesystem::path& path, const VImage& full_resolution) {
  const std::string_view instance = text_field(full_resolution, "dicom.SOPInstanceUID");
  return instance.empty() || instance == load<DicomEntries>().instance_of(path);
}

}  // namespace

bool is_lesser_part(const std::filesystem::path& path) {
  return with_vips(
      [&] { return suits_openslide(path) && !stands_for(path, load_levels(path)[0]); });
}

void check_stands_for_slide(const std::filesystem::path& path, const VImage& full_resolution) {
  if (stands_for(path, full_resolution)) return;
  fail(
      "it is a smaller level, label or overview of a DICOM slide. Give the file of the full "
      "resolution, which is the largest");
}

}  // namespace coverset
