#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace coverset {

struct Size {
  std::size_t width = 0;
  std::size_t height = 0;
};

/// 8-bit RGB, row by row.
struct Picture {
  Size size;
  std::vector<std::uint8_t> pixels;
};

/// Reads a JPEG, PNG or TIFF, upright by its EXIF orientation and without any alpha channel.
/// Throws InputError with the cause alone.
Picture decode(const std::filesystem::path& path);

enum class Filter { bilinear, bicubic, lanczos };

/// The middle `crop` of the picture scaled to `scaled`, identical to Pillow's result. The models
/// were trained on Pillow's pixels, and other resamplers give features at a cosine of only 0.95.
Picture resample(const Picture& picture, Size scaled, Size crop, Filter filter);

}  // namespace coverset
