#include "images/pixel_rules.h"

#include <algorithm>
#include <atomic>

#include "base/files.h"
#include "formats/file_kinds.h"
#include "images/for_each_image.h"
#include "images/readers.h"

namespace coverset {

std::size_t pixel_rules_used(const ImageList& images) {
  if (!images.slides.empty()) return 0;
  std::atomic<bool> used = std::ranges::count(images.pixels, 16, &Pixels::bits) > 0;
  for_each_image(images.paths.size(), {}, [&](std::size_t i) {
    const std::filesystem::path& path = images.paths[i];
    if (used || why_unreadable(path)) return;
    if (is_dicom(path) || read_image(path, {.header_only = true}).pixels.bits == 16) used = true;
  });
  return used ? images.pixel_rules : 0;
}

}  // namespace coverset
