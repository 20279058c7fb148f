#include "images/slide.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "coverset/limits.h"
#include "data/checkpoint.h"
#include "data/files.h"
#include "formats/file_kinds.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

constexpr int smallest_slide = 2048;
constexpr std::size_t samples_a_side = 16;
constexpr int most_levels = 32;

bool has(const VImage& image, const char* field) { return image.get_typeof(field) != 0; }

/// libvips passes over plain TIFFs here, which OpenSlide would read without their smaller levels.
bool suits_openslide(const fs::path& path) {
  return is_scanned_slide(path) ||
         (is_tiff(path) && vips_foreign_is_a("openslideload", path.c_str()) != 0);
}

/// Cropped to the scanned area, as QuPath shows it.
std::vector<VImage> openslide_levels(const fs::path& path) {
  const auto level = [&](int number) {
    return VImage::openslideload(
        path.c_str(),
        VImage::option()->set("level", number)->set("rgb", true)->set("autocrop", true));
  };
  std::vector<VImage> levels{level(0)};
  const double count = parse_number(levels[0].get_string("openslide.level-count")).value_or(1);
  for (int number = 1; number < count && number < most_levels; ++number)
    levels.push_back(level(number));
  return levels;
}

/// Pages of another shape are labels and overviews.
std::vector<VImage> plain_levels(const fs::path& path) {
  const VImage full = load_plain(path);
  std::vector<VImage> levels{full};
  if (!has(full, "tile-width")) return levels;
  const bool nested = has(full, VIPS_META_N_SUBIFDS);
  const int count =
      nested ? full.get_int(VIPS_META_N_SUBIFDS) : vips_image_get_n_pages(full.get_image());
  for (int number = nested ? 0 : 1; number < std::min(count, most_levels); ++number) {
    const VImage level =
        VImage::tiffload(path.c_str(), VImage::option()
                                           ->set(nested ? "subifd" : "page", number)
                                           ->set("fail_on", VIPS_FAIL_ON_ERROR));
    const double scale = static_cast<double>(level.width()) / full.width();
    if (has(level, "tile-width") && level.width() < levels.back().width() &&
        std::abs(level.height() - scale * full.height()) <= 2 + 0.002 * level.height()) {
      levels.push_back(level);
    }
  }
  return levels;
}

/// OME-TIFF states it in XML, in micrometres unless it names another unit.
std::optional<double> ome_mpp(const VImage& image) {
  if (!has(image, "image-description")) return std::nullopt;
  const std::string_view xml = image.get_string("image-description");
  const auto attribute = [&](const std::string& name) {
    const std::size_t at = xml.find(name + "=\"");
    const std::string_view rest =
        at == std::string_view::npos ? "" : xml.substr(at + name.size() + 2);
    return rest.substr(0, rest.find('"'));
  };
  const std::string unit = folded(attribute("PhysicalSizeXUnit"));
  return unit.empty() || unit == folded("µm") ? parse_number(attribute("PhysicalSizeX"))
                                              : std::nullopt;
}

/// Nothing for a printer's resolution, such as the 72 dots an inch that many programs write.
std::optional<double> stated_mpp(const VImage& image) {
  const auto mpp = has(image, "openslide.mpp-x") ? parse_number(image.get_string("openslide.mpp-x"))
                                                 : ome_mpp(image).value_or(1000 / image.xres());
  return mpp && *mpp >= 0.01 && *mpp <= 20 ? mpp : std::nullopt;
}

/// Glass is bright and colourless, and what was not scanned is white or black. The rule is fixed,
/// so that it treats every slide alike.
double tissue_share(const Picture& picture) {
  const std::size_t step = std::max<std::size_t>(picture.size.width / (2 * samples_a_side), 1);
  double samples = 0;
  double tissue = 0;
  for (std::size_t y = step / 2; y < picture.size.height; y += step) {
    for (std::size_t x = step / 2; x < picture.size.width; x += step) {
      const auto [low, high] = std::ranges::minmax(
          std::span(picture.pixels).subspan(3 * (y * picture.size.width + x), 3));
      ++samples;
      tissue += high >= 25 && (high - low >= 16 || high < 180) ? 1 : 0;
    }
  }
  return tissue / samples;
}

/// libvips frees and allocates aligned blocks for its tiles, which glibc seldom reuses. Left alone,
/// one slide's heap reached 2.4 GB.
void return_free_memory() {
  static std::atomic<unsigned> reads = 0;
  if (++reads % 64 == 0) ::malloc_trim(0);
}

}  // namespace

bool Slide::is_slide(const fs::path& path) {
  if (!is_tiff(path)) return is_scanned_slide(path);
  try {
    return !why_unreadable(path) && with_vips([&] {
      if (suits_openslide(path)) return true;
      const std::vector<VImage> levels = plain_levels(path);
      const VImage& full = levels[0];
      const bool huge =
          std::cmp_greater(std::int64_t{full.width()} * full.height(), limits::pixels);
      if (!has(full, "tile-width")) return huge && stated_mpp(full);
      return std::max(full.width(), full.height()) >= smallest_slide &&
             (huge || levels.size() > 1 || stated_mpp(full));
    });
  } catch (const InputError&) {
    return false;  // It is reported with the other unreadable images.
  }
}

Slide::Slide(const fs::path& path) {
  if (const auto reason = why_unreadable(path)) throw InputError(*reason);
  with_vips([&] {
    levels_ = suits_openslide(path) ? openslide_levels(path) : plain_levels(path);
    const VImage full = levels_[0];
    if (std::cmp_greater(std::max(full.width(), full.height()), limits::slide_side)) {
      fail("its {} x {} pixels pass the limit of {} a side", full.width(), full.height(),
           limits::slide_side);
    }
    if (!is_tiff(path) && !is_scanned_slide(path)) check_pixels(full.width(), full.height());
    if (full.format() != VIPS_FORMAT_UCHAR) fail("only slides of 8 bits a channel are read");
    mpp_ = stated_mpp(full);
    for (VImage& level : levels_) level = in_rgb(colour_bands(level));
  });
}

TileGrid Slide::find_tissue(const ImageOptions& options) const {
  const std::optional<double> mpp = options.slide_mpp ? options.slide_mpp : mpp_;
  if (!mpp)
    fail(
        "it does not state its resolution. Give that with --slide-mpp: about 0.5 at 20x, or 0.25 "
        "at 40x");
  const double side = std::max(
      std::round(static_cast<double>(options.tiling.pixels) * options.tiling.mpp / *mpp), 1.0);
  const int width = levels_[0].width();
  const int height = levels_[0].height();
  if (side > std::min(width, height)) {
    fail("its {} x {} pixels, at {:.3g} micrometres each, do not hold one tile", width, height,
         *mpp);
  }
  TileGrid grid{static_cast<std::int32_t>(side), options.tiling.pixels};
  if (std::cmp_greater(std::int64_t{width / grid.side} * (height / grid.side), limits::slide_tiles))
    fail("it passes the limit of {} tiles. Give a larger --mpp or --tile", limits::slide_tiles);
  for (std::int32_t y = 0; y + grid.side <= height; y += grid.side) {
    checkpoint();
    for (std::int32_t x = 0; x + grid.side <= width; x += grid.side) {
      if (options.tissue == 0 ||
          tissue_share(read({x, y}, grid.side, samples_a_side)) >= options.tissue)
        grid.corners.push_back({x, y});
    }
  }
  return grid;
}

Picture Slide::read(TileGrid::Corner corner, std::int32_t side, std::size_t pixels) const {
  const auto scale_of = [&](const VImage& level) {
    return static_cast<double>(level.width()) / levels_[0].width();
  };
  const VImage* level = levels_.data();
  for (const VImage& smaller : levels_) {
    // Levels are seldom exact halves.
    if (side * scale_of(smaller) >= 0.98 * static_cast<double>(pixels)) level = &smaller;
  }
  const auto scaled = [&](std::int32_t length) {
    return static_cast<int>(std::lround(length * scale_of(*level)));
  };
  const int length = std::min({scaled(side), level->width(), level->height()});
  check_pixels(length, length);
  return_free_memory();
  const int left = std::min(scaled(corner.x), level->width() - length);
  const int top = std::min(scaled(corner.y), level->height() - length);
  return with_vips([&] {
    const vips::VRegion region = level->region(left, top, length, length);
    const auto line = static_cast<std::size_t>(length);
    Picture picture{{line, line}, std::vector<std::uint8_t>(3 * line * line)};
    for (std::size_t y = 0; y < line; ++y)
      std::copy_n(region.addr(left, top + static_cast<int>(y)), 3 * line,
                  &picture.pixels[3 * line * y]);
    return picture;
  });
}

Picture Slide::read(const TileGrid& grid, std::size_t tile) const {
  Picture picture = read(grid.corners[tile], grid.side, grid.pixels);
  if (picture.size.width == grid.pixels) return picture;
  const Size size{grid.pixels, grid.pixels};
  return resample(picture, size, {size}, Filter::bicubic);
}

}  // namespace coverset
