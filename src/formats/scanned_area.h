#pragma once

#include <filesystem>

namespace coverset {

/// Where the scanned area starts, in pixels of a slide's whole canvas. QuPath counts from there,
/// and CLAM and TRIDENT from the corner of the canvas.
struct ScannedOrigin {
  double x = 0;
  double y = 0;
};

/// It needs OpenSlide, so src/images sets it, and it is null in a program without that part.
/// Throws InputError with the cause alone.
inline constinit ScannedOrigin (*scanned_origin_reader)(const std::filesystem::path&) = nullptr;

}  // namespace coverset
