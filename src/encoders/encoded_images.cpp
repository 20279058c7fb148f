#include <algorithm>
#include <atomic>
#include <numeric>

#include "base/fail.h"
#include "base/files.h"
#include "base/one_ahead.h"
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

  ~EncodedImages() override { abandoned_ = true; }

  const Schema& schema() const override { return images_.schema; }
  std::size_t size() const override { return size_; }

  Rows read(std::size_t count) override {
    count = std::min(count, size_ - next_);
    Rows rows = images_.slides.empty() ? image_rows(count) : tile_rows(count);
    rows.first = images_.rows.first + std::exchange(next_, next_ + count);
    rows.values = Matrix<float>::uninitialised(count, encoder_.width());
    rows.problems.clear();
    rows.fingerprints.clear();
    for (std::size_t i = 0; i < count; ++i, ++taken_) {
      if (taken_ == stretch_.values.rows()) take_stretch(count - i);
      std::ranges::copy(stretch_.values.row(taken_), &rows.values(i, 0));
      rows.problems.push_back(std::move(stretch_.problems[taken_]));
      if (reuse_.store) rows.fingerprints.push_back(std::move(stretch_.fingerprints[taken_]));
    }
    return rows;
  }

  Augmented read_augmented() override {
    const auto key = [&](std::size_t k) {
      const auto& [parent, how] = copies_[k];
      return reuse_.keys[parent].with(
          fmt::format("copy {} {} {}", how.mirrored, how.degrees, how.zoom));
    };
    Encoded all = encode(copies_.size(), key, [&](std::size_t k) {
      return altered(decode(images_, copies_[k].parent, encoder_.sufficient_side()),
                     copies_[k].alteration);
    });
    Augmented augmented{std::move(all.values), {}, std::move(all.fingerprints)};
    for (std::size_t k = 0; const CopyPlan& copy : copies_) {
      if (!all.problems[k].empty())
        fail("{}: {}", locate(images_.schema, images_.rows, copy.parent), all.problems[k]);
      augmented.parents.push_back(images_.rows.id(copy.parent));
      ++k;
    }
    return augmented;
  }

 private:
  struct Encoded {
    Matrix<float> values;
    std::vector<std::string> fingerprints;
    std::vector<std::string> problems;
  };

  /// Walks through the tiles of all the slides.
  struct TileCursor {
    std::size_t slide = 0;
    std::size_t tile = 0;

    /// Moves on to a slide that has a tile left, of which there must be one.
    const TileGrid& grid(const ImageList& images) {
      for (; tile == images.slides[slide]->corners.size(); tile = 0) ++slide;
      return *images.slides[slide];
    }
  };

  Rows image_rows(std::size_t count) const {
    std::vector<std::size_t> indices(count);
    std::iota(indices.begin(), indices.end(), next_);
    return select(images_.rows, indices);
  }

  Rows tile_rows(std::size_t count) {
    SlideRows rows(images_);
    for (std::size_t i = 0; i < count; ++i) {
      const TileGrid& grid = read_to_.grid(images_);
      const auto [x, y] = grid.corners[read_to_.tile++];
      rows.add(read_to_.slide, x, y, grid.side);
    }
    return rows.finish({}, next_);
  }

  /// A device gets long stretches whatever the reader asks for, and the next one meanwhile.
  void take_stretch(std::size_t wanted) {
    const std::size_t batch = encoder_.batch_size();
    const std::size_t count = batch > 1 ? batches_in_stretch * batch : std::min(wanted, most_rows);
    stretch_ = ahead_.is_started() ? ahead_.take() : encode_next(count);
    taken_ = 0;
    checkpoint();
    if (batch > 1 && encoded_ < size_) ahead_.start([this, count] { return encode_next(count); });
  }

  Encoded encode_next(std::size_t most) {
    Encoded next = images_.slides.empty() ? encode_images(std::min(most, size_ - encoded_))
                                          : encode_tiles(most);
    encoded_ += next.values.rows();
    return next;
  }

  Encoded encode_images(std::size_t count) const {
    return encode(
        count, [&](std::size_t i) { return reuse_.keys[encoded_ + i].with(""); },
        [&](std::size_t i) { return decode(images_, encoded_ + i, encoder_.sufficient_side()); });
  }

  /// Of one slide.
  Encoded encode_tiles(std::size_t most) {
    const TileGrid& grid = encoded_to_.grid(images_);
    const std::size_t slide = encoded_to_.slide;
    const std::size_t first = encoded_to_.tile;
    const std::size_t count = std::min(most, grid.corners.size() - first);
    try {
      if (first == 0) open_ = open_slide(images_.paths[slide]);
    } catch (const InputError& error) {
      fail("{}: {}", locate(images_.schema, images_.rows, slide), error.what());
    }
    const auto key = [&](std::size_t i) {
      const auto [x, y] = grid.corners[first + i];
      return reuse_.keys[slide].with(fmt::format("tile {} {} {} {}", x, y, grid.side, grid.pixels));
    };
    Encoded tiles = encode(count, key, [&](std::size_t i) { return open_->read(grid, first + i); });
    encoded_to_.tile += count;
    if (encoded_to_.tile == grid.corners.size()) open_.reset();
    return tiles;
  }

  /// Only what the store lacks goes to the encoder, so that its batches are full.
  Encoded encode(std::size_t count, const std::function<FeatureKey(std::size_t)>& key,
                 const Encoder::MakePicture& make) const {
    FeatureStore* const store = reuse_.store;
    Encoded all{{count, encoder_.width()},
                std::vector<std::string>(store ? count : 0),
                std::vector<std::string>(count)};
    std::vector<std::size_t> missing;
    for (std::size_t i = 0; i < count; ++i) {
      if (const auto found = store ? store->fetch(key(i), all.values.row(i)) : std::nullopt) {
        all.fingerprints[i] = *found;
        if (tick_) tick_();
      } else {
        missing.push_back(i);
      }
    }
    const auto picture = [&](std::size_t k) {
      if (abandoned_) throw Error("the rows are no longer wanted");
      return make(missing[k]);
    };
    const auto keep = [&](std::size_t k, std::span<const float> feature) {
      const std::size_t i = missing[k];
      std::ranges::copy(feature, &all.values(i, 0));
      if (store) all.fingerprints[i] = store->add(key(i), feature);
    };
    for (std::size_t k = 0;
         std::string& problem : encoder_.encode_each(missing.size(), picture, keep, tick_))
      all.problems[missing[k++]] = std::move(problem);
    return all;
  }

  static constexpr std::size_t batches_in_stretch = 32;
  static constexpr std::size_t most_rows = 4096;

  ImageList images_;
  Encoder encoder_;
  Tick tick_;
  std::vector<CopyPlan> copies_;
  Reuse reuse_;
  std::size_t size_;

  std::size_t next_ = 0;
  TileCursor read_to_;
  Encoded stretch_;
  std::size_t taken_ = 0;  ///< Rows of that stretch.

  std::size_t encoded_ = 0;
  TileCursor encoded_to_;
  std::unique_ptr<TileReader> open_;
  std::atomic<bool> abandoned_ = false;
  OneAhead<Encoded> ahead_;  ///< Last, since its work uses the others until it ends.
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
