#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "coverset/formats.h"
#include "images/picture.h"

// All throw InputError with the cause alone.
namespace coverset {

/// From its tags alone, which cannot tell a slide from its lesser parts.
Survey survey_dicom(const std::filesystem::path& path);

/// Its SOPInstanceUID, which is empty if it cannot be read.
std::string instance_of(const std::filesystem::path& path);

/// As a viewer would first show it: rescaled, windowed and with black at 0, and without overlays.
Picture decode_dicom(const std::filesystem::path& path, std::optional<std::size_t> frame,
                     std::size_t pixel_rules);

}  // namespace coverset
