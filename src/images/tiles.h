#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <vector>

#include "coverset/images.h"
#include "images/picture.h"

// Slides, as the rest of coverset sees them. Everything here throws InputError with the cause
// alone.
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

/// Safe among threads.
class TileReader {
 public:
  virtual ~TileReader() = default;
  /// Row by row, with no overlap. A strip too narrow for a tile is left at the right and bottom.
  virtual TileGrid find_tissue(const ImageOptions& options) const = 0;
  virtual Picture read(const TileGrid& grid, std::size_t tile) const = 0;
};

std::unique_ptr<TileReader> open_slide(const std::filesystem::path& path);

/// Whether this is a scanner's file, a DICOM slide, or a TIFF that was saved as slides are.
bool is_slide(const std::filesystem::path& path);

// The rest are in the part that has libvips.

std::unique_ptr<TileReader> open_pyramid(const std::filesystem::path& path);

/// For a TIFF or a DICOM file, whose name does not tell.
bool is_saved_as_slide(const std::filesystem::path& path);

/// Whether it is a DICOM slide's smaller level, label or overview.
bool is_lesser_part(const std::filesystem::path& path);

}  // namespace coverset
