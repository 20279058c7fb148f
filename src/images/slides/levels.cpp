#include "images/slides/levels.h"

#include "base/parts.h"
#include "formats/file_kinds.h"
#include "formats/scanned_area.h"
#include "images/slides/tiff_tiles.h"
#include "images/vips/tiff.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

/// With its alpha channel, since only then does libvips paint what was not scanned in the slide's
/// background colour, and not in black.
VImage openslide_level(const fs::path& path, int number) {
  // libvips loads it as a module, and goes on without a word if it cannot.
  if (vips_type_find("VipsOperation", "openslideload") == 0) {
    fail_to_load({parts::vips.name, "read a scanner's slides", "OpenSlide", "openslide"},
                 "libvips has no loader for it");
  }
  // libvips keeps slides open by name, and the file may have been replaced since.
  return VImage::openslideload(
      path.c_str(),
      VImage::option()->set("level", number)->set("autocrop", true)->set("revalidate", true));
}

}  // namespace

ScannedOrigin read_scanned_origin(const fs::path& slide) {
  return with_vips([&] {
    const VImage full = openslide_level(slide, 0);
    const auto bound = [&](const char* name) {
      return parse_number(text_field(full, name)).value_or(0);
    };
    return ScannedOrigin{bound("openslide.bounds-x"), bound("openslide.bounds-y")};
  });
}

bool suits_openslide(const fs::path& path) {
  return is_scanned_slide(path) || ((is_tiff(path) || is_dicom(path)) &&
                                    vips_foreign_is_a("openslideload", path.c_str()) != 0);
}

std::vector<VImage> load_levels(const fs::path& path) {
  if (!suits_openslide(path)) {
    if (is_dicom(path)) fail("it is DICOM, but not a whole-slide image, so it cannot be tiled");
    return is_tiff(path) ? load_tiff_pyramid(path) : std::vector{load_plain(path)};
  }
  std::vector<VImage> levels{openslide_level(path, 0)};
  const double count = parse_number(text_field(levels[0], "openslide.level-count")).value_or(1);
  for (int number = 1; number < count && number < most_levels; ++number)
    levels.push_back(openslide_level(path, number));
  // Its levels are its tiled pages, whole and in order.
  if (text_field(levels[0], "openslide.vendor") == "aperio") add_deflate_checks(levels, path);
  return levels;
}

VImage on_glass(const VImage& level) {
  if (!level.has_alpha() || (level.bands() != 2 && level.bands() != 4))
    return in_rgb(colour_bands(level));
  return in_rgb(
      colour_bands(level.flatten(VImage::option()->set("background", std::vector{255.0}))));
}

}  // namespace coverset
