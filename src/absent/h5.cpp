#include "absent/absent.h"
#include "formats/listing.h"

namespace coverset {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it.
Listing list_h5(ImageList /*files*/, Asked& /*asked*/, const Needs& /*needs*/) {
  lacks(".h5 files", "HighFive 3");
}

}  // namespace coverset
