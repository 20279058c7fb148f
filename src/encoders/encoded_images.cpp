#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/fail.h"
#include "base/files.h"
#include "data/rows.h"
#include "encoders/feature_store.h"
#include "formats/slide_rows.h"
#include "images/for_each_image.h"
#include "images/headers.h"
#include "images/pixel_copies.h"
#include "images/tiles.h"

namespace coverset {
namespace {

/// A store, and the key of each of the list's images or slides.
struct Reuse {
  FeatureStore* store = nullptr;
  std::vector<FeatureKey> keys = {};
};

class EncodedImages final : public RowSource {
 public:
  EncodedImages(ImageList images, Encoder encoder, Tick tick, std::vector<CopyPlan> copies,
                Reuse reuse = {})
      : images_(std::move(images)),
        encoder_(std::move(encoder)),
        tick_(std::move(tick)),
        copies_(std::move(copies)),
        reuse_(std::move(reuse)),
        size_(count_rows(images_)) {
    images_.schema.width = encoder_.width();
    images_.schema.blocks = encoder_.blocks();
    images_.schema.encoder.emplace(encoder_.identity()).pixel_rules = pixel_rules_used(images_);
  }

  const Schema& schema() const override { return images_.schema; }
  std::size_t size() const override { return size_; }

  Rows read(std::size_t count) override {
    Encoded batch(std::min(count, size_ - next_), *this);
    Rows rows = images_.slides.empty() ? read_images(batch) : read_tiles(batch);
    rows.first = images_.rows.first + std::exchange(next_, next_ + batch.values.rows());
    rows.values = std::move(batch.values);
    rows.problems = std::move(batch.problems);
    rows.fingerprints = std::move(batch.fingerprints);
    return rows;
  }

  Augmented read_augmented() override {
    Encoded batch(copies_.size(), *this);
    batch.problems = for_each_image(copies_.size(), tick_, [&](std::size_t k) {
      const auto& [parent, how] = copies_[k];
      encode(batch, k, parent, fmt::format("copy {} {} {}", how.mirrored, how.degrees, how.zoom),
             [&] { return altered(decode(images_, parent, encoder_.sufficient_side()), how); });
    });
    Augmented augmented{std::move(batch.values), {}, std::move(batch.fingerprints)};
    for (std::size_t k = 0; const CopyPlan& copy : copies_) {
      if (!batch.problems[k].empty())
        fail("{}: {}", locate(images_.schema, images_.rows, copy.parent), batch.problems[k]);
      augmented.parents.push_back(images_.rows.id(copy.parent));
      ++k;
    }
    return augmented;
  }

 private:
  struct Encoded {
    Encoded(std::size_t rows, const EncodedImages& source)
        : values(rows, source.encoder_.width()), fingerprints(source.reuse_.store ? rows : 0) {}
    Matrix<float> values;
    std::vector<std::string> fingerprints;
    std::vector<std::string> problems;
  };

  /// `part` tells apart the pictures that come from one entry of the list.
  template <class MakePicture>
  void encode(Encoded& batch, std::size_t row, std::size_t entry, const std::string& part,
              const MakePicture& picture) const {
    const auto make = [&] { return encoder_.encode_picture(picture()); };
    if (reuse_.store) {
      batch.fingerprints[row] =
          reuse_.store->fetch(reuse_.keys[entry].with(part), batch.values.row(row), make);
    } else {
      std::ranges::copy(make(), batch.values.row(row).begin());
    }
  }

  Rows read_images(Encoded& batch) const {
    std::vector<std::size_t> indices(batch.values.rows());
    std::iota(indices.begin(), indices.end(), next_);
    batch.problems = for_each_image(indices.size(), tick_, [&](std::size_t i) {
      encode(batch, i, indices[i], "",
             [&] { return decode(images_, indices[i], encoder_.sufficient_side()); });
    });
    return select(images_.rows, indices);
  }

  Rows read_tiles(Encoded& batch) {
    SlideRows rows(images_);
    for (std::size_t done = 0; done < batch.values.rows();) {
      const TileGrid& grid = *images_.slides[slide_];
      const std::size_t count = std::min(batch.values.rows() - done, grid.corners.size() - tile_);
      if (count > 0) encode_tiles(batch, done, count);
      for (const auto [x, y] : std::span(grid.corners).subspan(tile_, count))
        rows.add(slide_, x, y, grid.side);
      done += count;
      tile_ += count;
      if (tile_ < grid.corners.size()) continue;
      ++slide_;
      tile_ = 0;
      open_.reset();
    }
    return rows.finish({}, next_);
  }

  void encode_tiles(Encoded& batch, std::size_t first_row, std::size_t count) {
    const TileGrid& grid = *images_.slides[slide_];
    try {
      if (!open_) open_ = open_slide(images_.paths[slide_]);
    } catch (const InputError& error) {
      fail("{}: {}", locate(images_.schema, images_.rows, slide_), error.what());
    }
    // Neighbours go to the threads in turn, so that they share the slide's cache of decoded tiles.
    std::atomic<std::size_t> turn = 0;
    batch.problems.resize(first_row + count);
    for_each_image(count, tick_, [&](std::size_t /*any*/) {
      const std::size_t i = turn++;
      const auto [x, y] = grid.corners[tile_ + i];
      try {
        encode(batch, first_row + i, slide_,
               fmt::format("tile {} {} {} {}", x, y, grid.side, grid.pixels),
               [&] { return open_->read(grid, tile_ + i); });
      } catch (const InputError& error) {
        batch.problems[first_row + i] = error.what();
      }
    });
  }

  ImageList images_;
  Encoder encoder_;
  Tick tick_;
  std::vector<CopyPlan> copies_;
  Reuse reuse_;
  std::size_t size_;
  std::size_t next_ = 0;
  std::size_t slide_ = 0;
  std::size_t tile_ = 0;
  std::unique_ptr<TileReader> open_;
};

std::vector<FeatureKey> keys_of(const ImageList& images, const Encoder& encoder, const Tick& tick) {
  // A file's frames stand together, and it is read once.
  const auto repeats = [&](std::size_t i) {
    return i > 0 && images.pixels.empty() && images.paths[i] == images.paths[i - 1];
  };
  std::vector<FeatureKey> keys(images.paths.size());
  for_each_image(keys.size(), tick, [&](std::size_t i) {
    if (repeats(i)) return;
    keys[i] = images.pixels.empty() ? FeatureKey::of(images.paths[i], encoder.identity())
                                    : FeatureKey::of(images.pixels[i], encoder.identity());
  });
  FeatureKey file;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!repeats(i)) file = keys[i].with(fmt::format("pixel rules {}", images.pixel_rules));
    const auto frame = frame_of(images, i);
    keys[i] = frame ? file.with(fmt::format("frame {}", *frame)) : file;
  }
  return keys;
}

}  // namespace

void check_images(ImageList& images, const Tick& tick) {
  if (!images.slides.empty()) return;  // They were opened when their tissue was found.
  std::vector<Miniature> miniatures(images.paths.size());
  refuse_problems(images, for_each_image(miniatures.size(), tick, [&](std::size_t i) {
                    miniatures[i] = Miniature::of(decode(images, i, Miniature::sufficient_side));
                  }));
  std::vector<std::string>& copy_of = images.rows.copy_of;
  copy_of.clear();
  for (std::size_t i = 0; const std::size_t first : first_copies(miniatures)) {
    if (first != i) {
      copy_of.resize(miniatures.size());
      copy_of[i] = copy_of[first] = images.rows.id(first);
    }
    ++i;
  }
}

std::unique_ptr<RowSource> encode_images(ImageList images, Encoder encoder, Tick tick,
                                         std::vector<CopyPlan> copies) {
  return std::make_unique<EncodedImages>(std::move(images), std::move(encoder), std::move(tick),
                                         std::move(copies));
}

Embedded embed_images(ImageList images, Encoder encoder, const std::filesystem::path& output,
                      std::vector<CopyPlan> copies, const Stages& stages) {
  const auto stage = [&](const std::string& activity, std::size_t steps) {
    return stages ? stages(activity, steps) : Tick();
  };
  if (count_rows(images) == 0) fail("{}: it has no tiles to encode", images.schema.origin);
  check_output(output, Output::features);
  FeatureStore store(output, encoder.width());
  Reuse reuse{&store, keys_of(images, encoder, stage("reading", images.paths.size()))};
  check_images(images, stage("checking", images.paths.size()));
  Tick tick = stage("encoding", count_rows(images) + copies.size());
  const std::size_t altered = copies.size();
  EncodedImages source(std::move(images), std::move(encoder), std::move(tick), std::move(copies),
                       std::move(reuse));
  write_features(source, output);
  store.finish();
  return {source.size(), store.reused(), source.schema().width, altered};
}

}  // namespace coverset
