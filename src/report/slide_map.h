#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "coverset/bags.h"
#include "report/page.h"

namespace coverset::report {

struct SlideTiles {
  struct Answer {
    std::int32_t x;
    std::int32_t y;
    std::uint16_t label;
    std::uint16_t band;  ///< Of SizeBands.
  };
  std::string name;
  std::int32_t side = 0;
  std::vector<Answer> tiles = {};
};

/// Two maps: by predicted label, and by set size.
Markup slide_maps(const SlideTiles& slide, const std::string& name,
                  std::span<const std::string> classes);

/// A map for each label of its bag's set.
Markup pull_maps(const TileMap& map, const std::string& name, std::span<const std::int32_t> set,
                 std::span<const std::string> labels);

}  // namespace coverset::report
