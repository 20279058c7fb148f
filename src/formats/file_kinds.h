#pragma once

#include <filesystem>
#include <optional>

namespace coverset {

bool is_h5(const std::filesystem::path& path);
bool is_tiff(const std::filesystem::path& path);
/// In a slide scanner's own format.
bool is_scanned_slide(const std::filesystem::path& path);
/// By its name or, since it often has no extension, by its mark.
bool is_dicom(const std::filesystem::path& path);
/// JPEG, PNG, BMP, WebP or any of the last three.
bool is_image(const std::filesystem::path& path);

/// Whether a name ends as a file of images or features does.
bool has_known_ending(const std::filesystem::path& name);

/// The scanner's file or TIFF that has this path but for its ending.
std::optional<std::filesystem::path> slide_beside(std::filesystem::path path);

}  // namespace coverset
