#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "coverset/images.h"
#include "images/vips.h"

// Everything here throws InputError with the cause alone.
namespace coverset {

/// The tiles of one slide that hold tissue. Places are in pixels of its full resolution.
struct TileGrid {
  struct Corner {
    std::int32_t x;
    std::int32_t y;
  };
  std::int32_t side = 0;
  std::size_t pixels = 0;  ///< The side of a tile's picture.
  std::vector<Corner> corners = {};
};

/// A pyramid of images, of which only the parts that are asked for are decoded. Safe among threads.
class Slide {
 public:
  explicit Slide(const std::filesystem::path& path);

  /// Whether this is a scanner's file, or a TIFF that was saved as slides are.
  static bool is_slide(const std::filesystem::path& path);

  /// Row by row, with no overlap. A strip too narrow for a tile is left at the right and bottom.
  TileGrid find_tissue(const ImageOptions& options) const;
  Picture read(const TileGrid& grid, std::size_t tile) const;

 private:
  /// The square, from the smallest level at which it has at least that many pixels a side.
  Picture read(TileGrid::Corner corner, std::int32_t side, std::size_t pixels) const;

  std::vector<VImage> levels_;  // The largest first.
  std::optional<double> mpp_;
};

}  // namespace coverset
