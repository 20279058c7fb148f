#pragma once

#include "base/parts.h"
#include "formats/listing.h"

namespace coverset {

struct H5Entries {
  static constexpr Entrance entrance{parts::h5, "coverset_h5"};
  COVERSET_ENTRY(list_h5);
};

}  // namespace coverset
