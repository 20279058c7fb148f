#include "images/vips/tiff.h"

#include <algorithm>
#include <cmath>

#include "images/readers.h"
#include "images/slides/ome.h"
#include "images/slides/tiff_tiles.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

VImage load_header(const fs::path& path, TiffPage page) {
  // As a source, since libvips takes brackets in a file's name for options.
  return VImage::tiffload_source(vips::VSource::new_from_file(path.c_str()),
                                 VImage::option()
                                     ->set("page", page.page)
                                     ->set("subifd", page.subifd)
                                     ->set("fail_on", VIPS_FAIL_ON_ERROR));
}

bool same_size(const VImage& a, const VImage& b) {
  return a.width() == b.width() && a.height() == b.height();
}

/// Where the planes of the first image are, and how the smaller levels follow.
class Layout {
 public:
  explicit Layout(fs::path path) : path_(std::move(path)), first_(load_header(path_, {})) {
    if (const OmeDescription ome(first_); first_.bands() == 1 && ome.has_channels()) {
      const auto colours = ome.colour_pages(pages_);
      planes_.assign(colours.begin(), colours.end());
    } else if (pages_ > 1 && same_size(load_header(path_, {.page = 1}), first_)) {
      fail("it is a stack of {} pages; save each page as an image", pages_);
    }
  }

  int levels() const {
    return is_nested() ? 1 + first_.get_int(VIPS_META_N_SUBIFDS)
                       : pages_ / static_cast<int>(planes_.size());
  }

  /// Of the level's first plane.
  VImage header(int level) const { return load_header(path_, place(level, planes_[0])); }

  VImage load(int level) const {
    std::vector<VImage> planes;
    for (const int plane : planes_) {
      const TiffPage page = place(level, plane);
      const VImage image = load_header(path_, page);
      if (!planes.empty() && (image.bands() != 1 || !same_size(image, planes[0])))
        fail("the planes of its colours differ in size");
      planes.push_back(has_field(image, "tile-width") ? with_strict_tiles(image, path_, page)
                                                      : image);
    }
    if (planes.size() == 1) return planes[0];
    VImage joined = VImage::bandjoin(planes).copy(VImage::option()->set(
        "interpretation", planes[0].format() == VIPS_FORMAT_USHORT ? VIPS_INTERPRETATION_RGB16
                                                                   : VIPS_INTERPRETATION_sRGB));
    // Only the first page has it, and that need not be red.
    joined.set("image-description", first_.get_string("image-description"));
    return joined;
  }

 private:
  bool is_nested() const { return has_field(first_, VIPS_META_N_SUBIFDS); }
  TiffPage place(int level, int plane) const {
    if (is_nested()) return {plane, level - 1};
    return {.page = level * static_cast<int>(planes_.size()) + plane};
  }

  fs::path path_;
  VImage first_;
  int pages_ = vips_image_get_n_pages(first_.get_image());
  std::vector<int> planes_{0};
};

}  // namespace

VImage load_tiff(const fs::path& path) { return Layout(path).load(0); }

std::vector<VImage> load_tiff_pyramid(const fs::path& path) {
  const Layout layout(path);
  const VImage full = layout.load(0);
  std::vector<VImage> levels{full};
  if (!has_field(full, "tile-width")) {
    check_first_tiff_page(path);
    return levels;
  }
  for (int number = 1; number < std::min(layout.levels(), most_levels); ++number) {
    // Pages of another shape are labels and overviews.
    const VImage level = layout.header(number);
    if (level.width() > full.width() && level.height() > full.height()) check_first_tiff_page(path);
    const double scale = static_cast<double>(level.width()) / full.width();
    if (has_field(level, "tile-width") && level.width() < levels.back().width() &&
        std::abs(level.height() - scale * full.height()) <= 2 + 0.002 * level.height()) {
      levels.push_back(layout.load(number));
    }
  }
  return levels;
}

}  // namespace coverset
