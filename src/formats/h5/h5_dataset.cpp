// CLAM's, TRIDENT's and STAMP's .h5 files, one for each slide, as one listing.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/fail.h"
#include "base/text.h"
#include "data/provenance.h"
#include "formats/file_kinds.h"
#include "formats/h5/h5_file.h"
#include "formats/listing.h"
#include "formats/scanned_area.h"
#include "formats/slide_rows.h"

namespace coverset {
namespace {

/// From a file's `coords` to pixels of the full resolution, counted from the scanned area.
struct CoordinateMap {
  std::int32_t side = 0;
  double scale = 1;
  ScannedOrigin origin = {};

  std::int32_t pixel(double coordinate, double start) const {
    constexpr double most = std::numeric_limits<std::int32_t>::max();
    return static_cast<std::int32_t>(
        std::clamp(std::round(coordinate * scale - start), -most, most));
  }
};

class H5Dataset {
 public:
  H5Dataset(ImageList files, std::size_t tile, const Needs& needs) : files_(std::move(files)) {
    Schema& schema = files_.schema;
    schema.tiled = true;
    std::vector<std::string> empty;
    std::optional<std::int32_t> guessed;
    for (const auto& path : files_.paths) {
      const H5File file(path);
      const bool placed = file.has_coords && (!file.side_in_other_unit || tile > 0);
      file.rows == 0 ? empty.push_back(path.string()) : adopt(file, placed, path.string());
      if (file.rows == 0) schema.bare_slides.push_back(SlideRows::bare(files_, placings_.size()));
      CoordinateMap& placing = placings_.emplace_back(
          file.tile_side > 0 ? file.tile_side : static_cast<std::int32_t>(tile));
      if (placing.side == 0 && placed) placing.side = file.tile_step();
      if (placing.side > 0 && file.tile_side == 0 && tile == 0) guessed = placing.side;
      if (file.side_in_other_unit) placing.scale = placing.side / *file.side_in_other_unit;
      if (placed && !needs.reads_labels()) placing.origin = find_origin(path);
      if (size_ == 0) schema.width = std::max(schema.width, file.width);
    }
    if (!empty.empty()) schema.warnings.push_back("these slides have no tiles: " + listed(empty));
    if (guessed && !needs.reads_labels()) {
      schema.warnings.push_back(
          fmt::format("{}: it does not say how large its tiles are, so their spacing is used, such "
                      "as {} pixels. ‹tile› gives another"_marked,
                      schema.origin, *guessed));
    }
    if (schema.width == 0) schema.width = needs.width;
  }

  const Schema& schema() const { return files_.schema; }
  std::size_t size() const { return size_; }

  Rows read(std::size_t count) {
    const std::size_t width = schema().width;
    auto values = Matrix<float>::uninitialised(count, width);
    SlideRows rows(files_);
    for (std::size_t done = 0; done < count;) {
      if (!open_ || in_file_ == open_->rows) {
        open_next();
        continue;
      }
      const std::size_t taken = std::min(count - done, open_->rows - in_file_);
      open_->read_features(in_file_, values.flat().subspan(done * width, taken * width));
      const auto corners = open_->read_coords(in_file_, taken);
      for (std::size_t i = 0; i < taken; ++i) {
        if (schema().tiled) {
          const CoordinateMap& placing = placings_[file_ - 1];
          rows.add(file_ - 1, placing.pixel(corners(i, 0), placing.origin.x),
                   placing.pixel(corners(i, 1), placing.origin.y), placing.side);
        } else {
          rows.add_without_place(file_ - 1,
                                 open_->rows > 1 ? std::optional(in_file_ + i) : std::nullopt);
        }
      }
      in_file_ += taken;
      done += taken;
    }
    return rows.finish(std::move(values), 0);
  }

 private:
  ScannedOrigin find_origin(const std::filesystem::path& path) {
    const auto slide = slide_beside(path);
    std::vector<std::string>& warnings = files_.schema.warnings;
    // Only these formats have a canvas around what was scanned.
    if (slide && slide->extension() != ".mrxs" && slide->extension() != ".scn") return {};
    try {
      if (slide && is_built(parts::vips))
        return load<ScannedAreaEntries>().read_scanned_origin(*slide);
    } catch (const InputError& error) {
      warnings.push_back(fmt::format("{}: {}", slide->string(), error.what()));
    }
    // An overlay is of one slide, so a folder of them is spared the warning.
    if (slide || files_.paths.size() == 1) {
      warnings.push_back(path.string() +
                         ": if its slide is an .mrxs or .scn, an overlay will be shifted in "
                         "QuPath, which crops those to their bounds. Put the slide, or a link to "
                         "it, beside this file under the same name");
    }
    return {};
  }

  void adopt(const H5File& file, bool placed, const std::string& name) {
    Schema& schema = files_.schema;
    if (size_ == 0) {
      first_ = name;
      schema.width = file.width;
      schema.tiled = placed;
    }
    if (file.width != schema.width || placed != schema.tiled) {
      fail("{}: it has width {}, {} `coords`, and {} has width {}, {}", name, file.width,
           placed ? "with" : "without", first_, schema.width, schema.tiled ? "with" : "without");
    }
    check_provenance({.origin = name, .provenance = file.provenance}, schema.provenance,
                     "the other files");
    if (!file.provenance.extractor.empty()) schema.provenance.extractor = file.provenance.extractor;
    if (file.provenance.tiling) schema.provenance.tiling = file.provenance.tiling;
    size_ += std::min(file.rows, std::size_t{1} << 40);
  }

  void open_next() {
    if (file_ < files_.paths.size()) open_.emplace(files_.paths[file_]);
    if (file_++ == files_.paths.size() || !open_ ||
        (open_->rows > 0 && open_->width != schema().width))
      fail("{}: it changed while it was being read", schema().origin);
    in_file_ = 0;
  }

  ImageList files_;
  std::vector<CoordinateMap> placings_;
  std::string first_;
  std::size_t size_ = 0;
  std::size_t file_ = 0;  // The next to open.
  std::optional<H5File> open_;
  std::size_t in_file_ = 0;
};

}  // namespace

Listing list_h5(ImageList files, Asked& asked, const Needs& needs) {
  files.schema.content = asked.use(&ReadOptions::content).value_or(Content::features);
  const auto rows =
      std::make_shared<H5Dataset>(std::move(files), asked.use(&ReadOptions::tile), needs);
  return {.schema = rows->schema(), .size = rows->size(), .stored = [rows](std::size_t count) {
            return rows->read(count);
          }};
}

}  // namespace coverset
