#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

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
Markup slide_maps(const SlideTiles& slide, std::span<const std::string> classes);

}  // namespace coverset::report
