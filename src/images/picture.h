#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace vips {
class VImage;
}

namespace coverset {

struct Alteration;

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

/// Of an image with three 8-bit bands.
Picture picture_of(const vips::VImage& image);

/// Of the same size, about the same centre. The picture must be from `decode`, which starts
/// libvips.
Picture altered(const Picture& picture, const Alteration& how);

enum class Filter { bilinear, bicubic, lanczos };

/// The middle `crop` of the picture scaled to `scaled`, identical to Pillow's result. The models
/// were trained on Pillow's pixels, and other resamplers give features at a cosine of only 0.95.
Picture resample(const Picture& picture, Size scaled, Size crop, Filter filter);

}  // namespace coverset
