#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/matrix.h"

namespace coverset {

/// One slide's features, as CLAM, TRIDENT and STAMP write them.
class H5File {
 public:
  explicit H5File(const std::filesystem::path& path);
  ~H5File();
  H5File(const H5File&) = delete;
  H5File& operator=(const H5File&) = delete;

  std::size_t rows = 0;
  std::size_t width = 0;  ///< It may be 0 if there are no rows.
  bool has_coords = false;
  Provenance provenance;
  std::int32_t tile_side = 0;  ///< In pixels of the full resolution, or 0 if it does not say.
  /// A tile's side in the unit of `coords`, if that is not a pixel of the full resolution.
  std::optional<double> side_in_other_unit;

  /// Fills `out` with whole rows.
  void read_features(std::size_t first, std::span<float> out) const;
  /// Rows x 2.
  Matrix<double> read_coords(std::size_t first, std::size_t count) const;
  /// The most common step between neighbouring tiles, or 0.
  std::int32_t tile_step() const;

 private:
  struct Parts;
  void read_attributes();

  std::string origin_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace coverset
