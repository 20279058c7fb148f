#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "coverset/formats.h"

namespace coverset {

/// Gathers a batch of tiles from a list of slides. Each has its slide's label and source, and its
/// group or else the slide itself for one.
class SlideRows {
 public:
  explicit SlideRows(const ImageList& slides) : slides_(slides) {}

  void add(std::size_t slide, std::int32_t x, std::int32_t y, std::int32_t side);
  /// `number` tells a slide's rows apart, if it has several.
  void add_without_place(std::size_t slide, std::optional<std::size_t> number);
  /// For one that has no rows.
  static BareSlide bare(const ImageList& slides, std::size_t slide);
  Rows finish(Matrix<float> values, std::size_t first);

 private:
  const std::string& name_of(std::size_t slide);

  const ImageList& slides_;
  std::vector<std::size_t> parents_;
  std::vector<std::string> ids_;
  std::vector<Tile> tiles_;
  std::vector<std::string> placeless_;  // The slides of rows that have no place.
  std::string name_;                    // Of the last parent.
};

}  // namespace coverset
