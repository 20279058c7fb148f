#pragma once

#include <filesystem>
#include <string>

namespace coverset {

/// The image file in a row of a Parquet table. `frame` is the row's index, plus limits::rows for
/// each earlier column that holds images. Throws InputError with the cause alone.
/// Safe among threads. It keeps the row groups that it has unpacked in a nameless file.
std::string read_parquet_image(const std::filesystem::path& path, std::size_t frame);

}  // namespace coverset
