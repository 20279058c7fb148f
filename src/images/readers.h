#pragma once

#include <cstdio>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "coverset/formats.h"
#include "images/picture.h"

// The readers of image files other than DICOM. Each throws InputError with the cause alone.
namespace coverset {

struct Stored {
  Pixels pixels;
  int orientation = 1;  ///< As EXIF numbers them.
};

struct Reading {
  bool header_only = false;                         ///< The pixels' bytes are left empty.
  std::optional<std::size_t> sufficient_side = {};  ///< See `decode`.
};

// The common kinds need only their own small libraries. Each gives nothing for a rarer kind.
std::optional<Stored> read_jpeg(std::FILE* file, const Reading& how);
std::optional<Stored> read_png(std::FILE* file, const Reading& how);
std::optional<Stored> read_tiff(const std::filesystem::path& path, const Reading& how);

/// Throws unless the first page is the picture, and not a thumbnail or one of a stack.
void check_first_tiff_page(const std::filesystem::path& path);

/// All the rest, through libvips.
Stored read_rarer(const std::filesystem::path& path, const Reading& how);

/// By the file's first bytes, whatever its name.
Stored read_image(const std::filesystem::path& path, const Reading& how);

/// 1, 2, 4 or 8.
unsigned jpeg_shrink(std::size_t shorter_side, const Reading& how);

/// From an EXIF block without its "Exif" mark.
int orientation_in(std::span<const unsigned char> exif);

/// With the size, after checking that against the limit, and with room unless only the header is
/// read.
Stored blank_image(std::size_t width, std::size_t height, std::size_t channels, std::size_t bits,
                   const Reading& how);

std::string write_jpeg(const Picture& picture, int quality);

}  // namespace coverset
