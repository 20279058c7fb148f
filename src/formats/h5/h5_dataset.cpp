// CLAM's and TRIDENT's .h5 files, one for each slide, as one RowSource.
#include <algorithm>

#include "data/fail.h"
#include "data/text.h"
#include "formats/h5/h5_file.h"
#include "formats/readers.h"
#include "formats/slide_rows.h"

namespace coverset {
namespace {

class H5Dataset final : public RowSource {
 public:
  H5Dataset(ImageList files, const ReadOptions& options) : files_(std::move(files)) {
    if (const auto missing = describe_missing(files_)) throw InputError(*missing);
    Schema& schema = files_.schema;
    schema.content = options.content.value_or(Content::features);
    schema.tiled = true;
    std::vector<std::string> empty;
    std::optional<std::int32_t> guessed;
    for (const auto& path : files_.paths) {
      const H5File file(path);
      file.rows == 0 ? empty.push_back(path.string()) : adopt(file, path.string());
      std::int32_t side =
          file.tile_side > 0 ? file.tile_side : static_cast<std::int32_t>(options.tile);
      if (side == 0 && file.has_coords) side = file.tile_step();
      if (side > 0 && file.tile_side == 0 && options.tile == 0) guessed = side;
      sides_.push_back(side);
      if (size_ == 0) schema.width = std::max(schema.width, file.width);
    }
    if (!empty.empty()) schema.warnings.push_back("these slides have no tiles: " + listed(empty));
    if (guessed && !options.labelled) {
      schema.warnings.push_back(
          fmt::format("{}: it does not say how large its tiles are, so their spacing is used, such "
                      "as {} pixels. "
                      "--tile gives another",
                      schema.origin, *guessed));
    }
    if (schema.width == 0) schema.width = options.expected_width;
  }

  const Schema& schema() const override { return files_.schema; }
  std::size_t size() const override { return size_; }

  Rows read(std::size_t count) override {
    count = std::min(count, size_ - next_);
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
        if (open_->has_coords) {
          rows.add(file_ - 1, corners(i, 0), corners(i, 1), sides_[file_ - 1]);
        } else {
          rows.add_without_place(file_ - 1,
                                 open_->rows > 1 ? std::optional(in_file_ + i) : std::nullopt);
        }
      }
      in_file_ += taken;
      done += taken;
    }
    return rows.finish(std::move(values), std::exchange(next_, next_ + count));
  }

 private:
  void adopt(const H5File& file, const std::string& name) {
    Schema& schema = files_.schema;
    if (size_ == 0) {
      first_ = name;
      schema.width = file.width;
      schema.tiled = file.has_coords;
    }
    if (file.width != schema.width || file.has_coords != schema.tiled) {
      fail("{}: it has width {}, {} `coords`, and {} has width {}, {}", name, file.width,
           file.has_coords ? "with" : "without", first_, schema.width,
           schema.tiled ? "with" : "without");
    }
    check_provenance({.origin = name, .provenance = {.extractor = file.encoder}}, schema.provenance,
                     "the other files");
    if (!file.encoder.empty()) schema.provenance.extractor = file.encoder;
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
  std::vector<std::int32_t> sides_;
  std::string first_;
  std::size_t size_ = 0;
  std::size_t next_ = 0;
  std::size_t file_ = 0;  // The next to open.
  std::optional<H5File> open_;
  std::size_t in_file_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> open_h5(ImageList files, const ReadOptions& options) {
  return std::make_unique<H5Dataset>(std::move(files), options);
}

}  // namespace coverset
