#pragma once

#include "arrays/npz_writer.h"
#include "coverset/dataset.h"

namespace coverset {

inline void append_tiles(NpzWriter& file, std::span<const Tile> tiles) {
  std::vector<std::string> slides;
  std::vector<std::int32_t> sides;
  Matrix<std::int32_t> corners(tiles.size(), 2);
  for (const Tile& tile : tiles) {
    corners(sides.size(), 0) = tile.x;
    corners(sides.size(), 1) = tile.y;
    slides.push_back(tile.slide);
    sides.push_back(tile.side);
  }
  file.append("slides", slides);
  file.append("coords", corners);
  file.append("tile_side", sides);
}

}  // namespace coverset
