#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "arrays/npz_reader.h"
#include "formats/listing.h"

// An .npz of pictures, as MedMNIST has them. It is listed as one file with a frame for each.
namespace coverset {

/// Nothing if the file has stored values, or no array of pictures.
std::optional<Listing> list_image_arrays(const std::filesystem::path& path, const NpzReader& file,
                                         Asked& asked, const Needs& needs);

struct ArrayPicture {
  std::size_t width = 0;
  std::size_t height = 0;
  std::vector<std::uint8_t> rgb;
};

/// Safe among threads. It keeps the last array unpacked, in a nameless file.
ArrayPicture read_array_picture(const std::filesystem::path& path, std::size_t frame);

}  // namespace coverset
