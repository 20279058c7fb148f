#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "images/picture.h"

// Both throw InputError with the cause alone.
namespace coverset {

struct DicomHeader {
  std::string patient;  ///< Its PatientID or, failing that, its study's UID. It may have neither.
  std::size_t frames = 1;
};

DicomHeader read_dicom_header(const std::filesystem::path& path);

/// As a viewer would first show it: rescaled, windowed and with black at 0, and without overlays.
Picture decode_dicom(const std::filesystem::path& path, std::optional<std::size_t> frame);

}  // namespace coverset
