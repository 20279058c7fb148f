#include "formats/slide_rows.h"

#include <fmt/format.h>

namespace coverset {

const std::string& SlideRows::name_of(std::size_t slide) {
  if (parents_.empty() || parents_.back() != slide) {
    name_ = slides_.rows.id(slide);
    const std::string extension = slides_.paths[slide].extension();
    if (name_.ends_with(extension)) name_.resize(name_.size() - extension.size());
  }
  parents_.push_back(slide);
  return name_;
}

void SlideRows::add(std::size_t slide, std::int32_t x, std::int32_t y, std::int32_t side) {
  tiles_.push_back({name_of(slide), x, y, side});
  ids_.push_back(fmt::format("{}:{}:{}", name_, x, y));
}

void SlideRows::add_without_place(std::size_t slide, std::optional<std::size_t> number) {
  const std::string& name = name_of(slide);
  placeless_.push_back(name);
  ids_.push_back(number ? fmt::format("{}:{}", name, *number) : name);
}

BareSlide SlideRows::bare(const ImageList& slides, std::size_t slide) {
  SlideRows one(slides);
  one.add_without_place(slide, {});
  const Rows row = one.finish({}, 0);
  return {row.slide_ids[0], row.labels.empty() ? "" : row.labels[0], row.groups[0],
          row.sources.empty() ? "" : row.sources[0]};
}

Rows SlideRows::finish(Matrix<float> values, std::size_t first) {
  Rows rows = select(slides_.rows, parents_);
  rows.groups.resize(parents_.size());
  for (std::size_t i = 0; i < parents_.size(); ++i) {
    if (!rows.groups[i].empty()) continue;
    // Without its folder, since one slide may have a file in each of two classes.
    const bool as_before = i > 0 && parents_[i] == parents_[i - 1];
    rows.groups[i] = as_before ? rows.groups[i - 1] : slides_.paths[parents_[i]].stem().string();
  }
  rows.values = std::move(values);
  rows.ids = std::move(ids_);
  rows.tiles = std::move(tiles_);
  if (rows.slide_ids.empty()) rows.slide_ids = std::move(placeless_);
  rows.first = first;
  return rows;
}

}  // namespace coverset
