#pragma once

#include "base/parts.h"
#include "images/readers.h"
#include "images/tiles.h"
#include "images/vips/altered.h"
#include "images/vips/jpeg_2000.h"

namespace coverset {

struct VipsEntries {
  static constexpr Entrance entrance{parts::vips, "coverset_vips"};
  COVERSET_ENTRY(read_rarer);
  COVERSET_ENTRY(read_jpeg_2000);
  COVERSET_ENTRY(turned_and_zoomed);
  COVERSET_ENTRY(is_saved_as_slide);
  COVERSET_ENTRY(is_lesser_part);
  COVERSET_ENTRY(open_pyramid);
};

}  // namespace coverset
