#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "coverset/matrix.h"

namespace coverset {

/// One slide's features, as CLAM and TRIDENT write them.
class H5File {
 public:
  explicit H5File(const std::filesystem::path& path);
  ~H5File();
  H5File(const H5File&) = delete;
  H5File& operator=(const H5File&) = delete;

  std::size_t rows = 0;
  std::size_t width = 0;  ///< It may be 0 if there are no rows.
  bool has_coords = false;
  std::string encoder;         ///< Empty if it does not say.
  std::int32_t tile_side = 0;  ///< Likewise 0.

  /// Fills `out` with whole rows.
  void read_features(std::size_t first, std::span<float> out) const;
  /// Rows x 2.
  Matrix<std::int32_t> read_coords(std::size_t first, std::size_t count) const;
  /// The most common step between neighbouring tiles, or 0.
  std::int32_t tile_step() const;

 private:
  struct Parts;
  std::string origin_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace coverset
