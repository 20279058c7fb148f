#pragma once

#include <filesystem>

#include "base/parts.h"

namespace coverset {

/// Where the scanned area starts, in pixels of a slide's whole canvas. QuPath counts from there,
/// and CLAM and TRIDENT from the corner of the canvas.
struct ScannedOrigin {
  double x = 0;
  double y = 0;
};

/// Throws InputError with the cause alone.
ScannedOrigin read_scanned_origin(const std::filesystem::path& slide);

struct ScannedAreaEntries {
  static constexpr Entrance entrance{parts::vips, "coverset_scanned_area"};
  COVERSET_ENTRY(read_scanned_origin);
};

}  // namespace coverset
