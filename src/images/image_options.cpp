#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/images.h"
#include "coverset/limits.h"

namespace coverset {

void EncoderOptions::validate() const {
  if (views != 1 && views != 2 && views != 4 && views != 8)
    fail<OptionError>("views is {}; it must be 1, 2, 4 or 8", views);
}

void ImageOptions::validate() const {
  const double number = parse_number(frame).value_or(0);
  if (!frame.empty() && frame != "middle" && frame != "all" &&
      !(number >= 1 && number <= limits::frames && number == std::floor(number))) {
    fail<OptionError>("the frame is {:?}; it must be middle, all, or a number from 1", frame);
  }
  if (pixel_rules > latest_pixel_rules) {
    fail<OptionError>("the pixel rules are {}; this version of coverset knows 1 to {}", pixel_rules,
                      latest_pixel_rules);
  }
  for (const double mpp : {tiling.mpp, slide_mpp.value_or(1)}) {
    if (!(mpp > 0 && std::isfinite(mpp)))
      fail<OptionError>("a resolution is {}; it must be above 0", mpp);
  }
  if (tiling.pixels == 0 || tiling.pixels > limits::tile_side)
    fail<OptionError>("the tile is {} pixels; the limits are 1 and {}", tiling.pixels,
                      limits::tile_side);
  if (!(tissue >= 0 && tissue <= 1))
    fail<OptionError>("the tissue share is {}; it must be from 0 to 1", tissue);
}

}  // namespace coverset
