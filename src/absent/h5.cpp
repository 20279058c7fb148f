#include "absent/absent.h"
#include "formats/readers.h"

namespace coverset {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps it.
std::unique_ptr<RowSource> open_h5(ImageList /*files*/, const ReadOptions& /*options*/) {
  lacks(".h5 files", "HighFive 3");
}

}  // namespace coverset
