#include "images/slides/slide.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/checkpoint.h"
#include "base/files.h"
#include "coverset/limits.h"
#include "formats/file_kinds.h"
#include "images/slides/dicom_slide.h"
#include "images/slides/levels.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

constexpr int smallest_slide = 2048;
constexpr std::size_t samples_a_side = 16;
/// A tile that is enlarged more is blurred, unlike those that it would be compared with.
constexpr double most_enlargement = 1.5;

/// Glass is bright and colourless, and some scanners write black where they saw nothing. The rule
/// is fixed, so that it treats every slide alike.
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

std::unique_ptr<TileReader> open_pyramid(const fs::path& path) {
  return std::make_unique<Slide>(path);
}

bool is_saved_as_slide(const fs::path& path) {
  try {
    return !why_unreadable(path) && with_vips([&] {
      if (suits_openslide(path)) return true;
      if (!is_tiff(path)) return false;
      const std::vector<VImage> levels = load_levels(path);
      const VImage& full = levels[0];
      const bool huge =
          std::cmp_greater(std::int64_t{full.width()} * full.height(), limits::pixels);
      if (!has_field(full, "tile-width")) return huge && stated_resolution(full);
      return std::max(full.width(), full.height()) >= smallest_slide &&
             (huge || levels.size() > 1 || stated_resolution(full));
    });
  } catch (const InputError&) {
    return false;  // It is reported with the other unreadable images.
  }
}

Slide::Slide(fs::path path) : path_(std::move(path)) {
  if (const auto reason = why_unreadable(path_)) throw InputError(*reason);
  with_vips([&] {
    open();
    const VImage& full = levels_[0];
    size_ = {static_cast<std::size_t>(full.width()), static_cast<std::size_t>(full.height())};
    resolution_ = stated_resolution(full);
    if (is_dicom(path_)) check_stands_for_slide(path_, full);
  });
}

void Slide::open() const {
  levels_.clear();  // While any level is open, libvips would hand back the same OpenSlide.
  std::vector<VImage> levels = load_levels(path_);
  const VImage full = levels[0];
  if (std::cmp_greater(std::max(full.width(), full.height()), limits::slide_side)) {
    fail("its {} x {} pixels exceed the limit of {} a side", full.width(), full.height(),
         limits::slide_side);
  }
  if (!is_tiff(path_) && !suits_openslide(path_)) check_pixels(full.width(), full.height());
  if (full.format() != VIPS_FORMAT_UCHAR) fail("only slides of 8 bits a channel are read");
  for (VImage& level : levels) level = on_glass(level);
  levels_ = std::move(levels);
  ++openings_;
}

double Slide::micrometres_a_pixel(const ImageOptions& options) const {
  if (!options.slide_mpp && !resolution_) {
    fail(
        "it does not state its resolution. Give that with ‹slide_mpp›: about 0.5 at 20x, or 0.25 "
        "at 40x");
  }
  const auto [across, down] =
      options.slide_mpp ? Resolution{*options.slide_mpp, *options.slide_mpp} : *resolution_;
  if (std::abs(down / across - 1) > 0.05) {
    fail(
        "its pixels are {:.3g} by {:.3g} micrometres, so its tiles would not be square. If that is "
        "wrong, give the true size with ‹slide_mpp›",
        across, down);
  }
  if (across > most_enlargement * options.tiling.mpp) {
    fail(
        "its pixels are {:.3g} micrometres, too coarse for ‹mpp={}›: tiles would be enlarged "
        "{:.2g} times, and the limit is {}. If its resolution is stated wrongly, give the true one "
        "with ‹slide_mpp›",
        across, options.tiling.mpp, across / options.tiling.mpp, most_enlargement);
  }
  return across;
}

TileGrid Slide::find_tissue(const ImageOptions& options) const {
  const double mpp = micrometres_a_pixel(options);
  const double side = std::max(
      std::round(static_cast<double>(options.tiling.pixels) * options.tiling.mpp / mpp), 1.0);
  const auto width = static_cast<int>(size_.width);
  const auto height = static_cast<int>(size_.height);
  if (side > std::min(width, height)) {
    fail("its {} x {} pixels, at {:.3g} micrometres each, do not hold one tile", width, height,
         mpp);
  }
  TileGrid grid{static_cast<std::int32_t>(side), options.tiling.pixels};
  if (std::cmp_greater(std::int64_t{width / grid.side} * (height / grid.side), limits::slide_tiles))
    fail("it exceeds the limit of {} tiles. Give a larger ‹mpp› or ‹tile›", limits::slide_tiles);
  // An image without tiles is decoded whole, so it must fail here and not once for each tile.
  if (options.tissue == 0) read({{0, 0}, grid.side, samples_a_side});
  for (std::int32_t y = 0; y + grid.side <= height; y += grid.side) {
    checkpoint();
    for (std::int32_t x = 0; x + grid.side <= width; x += grid.side) {
      if (options.tissue == 0 ||
          tissue_share(read({{x, y}, grid.side, samples_a_side})) >= options.tissue)
        grid.corners.push_back({x, y});
    }
  }
  return grid;
}

Picture Slide::cut_out(const Square& square) const {
  const auto& [corner, side, pixels] = square;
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
  const vips::VRegion region = level->region(left, top, length, length);
  const auto line = static_cast<std::size_t>(length);
  Picture picture{{line, line}, std::vector<std::uint8_t>(3 * line * line)};
  for (std::size_t y = 0; y < line; ++y)
    std::copy_n(region.addr(left, top + static_cast<int>(y)), 3 * line,
                &picture.pixels[3 * line * y]);
  return picture;
}

Picture Slide::read(const Square& square) const try {
  std::optional<Picture> picture;
  std::size_t opening = 0;
  {
    const std::shared_lock with_others(mutex_);
    const std::shared_lock in_vips(vips_mutex());
    opening = openings_;
    try {
      if (!spoilt_) picture = cut_out(square);
    } catch (const vips::VError&) {
      spoilt_ = true;
    }
  }
  // This waits for the reads under way, one of which may have blackened a tile that ours shared.
  const std::scoped_lock alone(mutex_);
  if (picture && !spoilt_ && opening == openings_) return std::move(*picture);
  return with_vips([&] {
    if (spoilt_.exchange(true)) open();
    Picture sound = cut_out(square);
    spoilt_ = false;
    return sound;
  });
} catch (const InputError& error) {
  fail("the tile at x {}, y {}: {}", square.corner.x, square.corner.y, error.what());
}

Picture Slide::read(const TileGrid& grid, std::size_t tile) const {
  Picture picture = read({grid.corners[tile], grid.side, grid.pixels});
  if (picture.size.width == grid.pixels) return picture;
  const Size size{grid.pixels, grid.pixels};
  return resample(picture, size, {size}, Filter::bicubic);
}

}  // namespace coverset
