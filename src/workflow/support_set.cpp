#include "workflow/support_set.h"

#include <fmt/ranges.h>
#include <fmt/std.h>
#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "data/classes.h"
#include "data/rows.h"
#include "encoders/hash_file.h"
#include "formats/file_kinds.h"
#include "images/headers.h"
#include "workflow/new_rows.h"

namespace coverset {
namespace {

Needs needs_of_support(const Deployment& deployed) {
  const Content content = deployed.predictor().summary().content;
  if (content != Content::features)
    fail("{}: it was fitted on {}, so ‹explain› has no features to compare",
         deployed.options().origin, name_of(content));
  Needs needs = workflow::needs_of(deployed, Needs::Labels::required);
  needs.shares_options = true;
  return needs;
}

class InputDigest {
 public:
  InputDigest() { XXH3_128bits_reset(&state_); }

  std::string text() const {
    const auto [low, high] = XXH3_128bits_digest(&state_);
    return fmt::format("{:016x}{:016x}", high, low);
  }

  /// Those that act after the input has been listed.
  void add_options(const Data& data) {
    const ImageOptions& how = data.images;
    add(fmt::format("{:?} {} {} {} {} {} {} {} {} {} {} {} {}", how.frame, name_of(how.slides),
                    how.slide_mpp, how.tissue, how.pixel_rules, data.mpp, data.read.tile,
                    data.read.single_label, data.read.trust_groups, data.encoders, data.views,
                    data.precision ? name_of(*data.precision) : "", name_of(data.device)));
  }

  void add_values(RowSource& source) {
    constexpr std::size_t batch_rows = 1024;
    for (Rows rows; (rows = source.read(batch_rows)).size() > 0; checkpoint()) add_rows(rows);
    add_schema(source.schema());
  }

  void add_images(const ImageList& images) {
    add_schema(images.schema);
    add_rows(images.rows);
    add(fmt::format("{}", images.frames));
    for (const Pixels& image : images.pixels) {
      add(fmt::format("{} {} {} {}", image.height, image.width, image.channels, image.bits));
      add(image.bytes);
    }
    // By their bytes, since a file's times need not show a change. One may hold many images.
    std::vector<std::string> files(images.paths.size());
    tbb::parallel_for(std::size_t{0}, files.size(), [&](std::size_t i) {
      const std::filesystem::path& path = images.paths[i];
      if (i > 0 && path == images.paths[i - 1]) return;
      checkpoint();
      InputDigest own;
      own.add(path.native());
      if (!why_unreadable(path)) hash_file(path, own.state_);
      files[i] = own.text();
    });
    add_each(files);
  }

 private:
  void add(const auto& items) {
    const auto bytes = std::as_bytes(std::span(items));
    const std::size_t size = bytes.size();
    XXH3_128bits_update(&state_, &size, sizeof size);
    XXH3_128bits_update(&state_, bytes.data(), size);
  }

  void add_each(std::span<const std::string> texts) {
    add(std::array{texts.size()});
    for (const std::string& text : texts) add(text);
  }

  void add_schema(const Schema& schema) {
    add(fmt::format("{} {} {} {} {} {} {} {}", name_of(schema.content), schema.width,
                    schema.classes, schema.tiled, schema.pooled, schema.findings,
                    schema.merge_labels, schema.bare_slides.size() + schema.missing_rows.size()));
    add(provenance_json(schema));
  }

  void add_rows(const Rows& rows) {
    add(rows.values.flat());
    for (const auto column : text_columns) add_each(rows.*column);
    for (const Tile& tile : rows.tiles) {
      add(tile.slide);
      add(std::array{tile.x, tile.y, tile.side});
    }
  }

  XXH3_state_t state_{};
};

/// A slide of these kinds is listed by one of its several files.
bool has_unlisted_files(const ImageList& images, Slides choice) {
  const auto may_have_parts = [](const std::filesystem::path& path) {
    return extension_of(path) == ".mrxs" || is_dicom(path);
  };
  return std::ranges::any_of(images.paths, may_have_parts) && holds_slides(images, choice);
}

}  // namespace

SupportSet SupportSet::read(const Deployment& deployed, std::span<const Data> inputs,
                            const Listener& listener) {
  const Predictor& predictor = deployed.predictor();
  const Needs needs = needs_of_support(deployed);
  // `fit` has said what there is to say of these rows.
  const Listener unheard{.stages = listener.stages};
  std::vector<Dataset> parts;
  std::vector<Thumbnailer> pictures;
  std::vector<std::pair<std::size_t, std::size_t>> places;  // Each row's input, and its row there.
  for (const Data& data : inputs) {
    workflow::NewRows input(predictor, data, needs, {.pictures = true}, unheard);
    auto& [schema, rows] = parts.emplace_back(read_all(*input.values));
    if (rows.labels.empty())
      fail(
          "{}: ‹explain› needs a file that holds its own labels, as the parts that `split` writes "
          "do",
          schema.origin);
    const bool skips_some = predictor.summary().options.cannot_tell == CannotTell::leave_out;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!skips_some || !says_cannot_tell(rows.labels[i])) places.emplace_back(pictures.size(), i);
    }
    pictures.push_back(std::move(input.thumbnails));
    if (skips_some) leave_out_untold(schema, rows);
  }
  SupportSet support{Explainer(predictor, join_datasets(std::move(parts))), places.size()};
  if (std::ranges::none_of(pictures, [](const Thumbnailer& x) { return x != nullptr; }))
    return support;
  support.pictures = [pictures = std::move(pictures), places = std::move(places)](std::size_t row) {
    const auto [input, own] = places.at(row);
    return pictures[input] ? pictures[input](own) : "";
  };
  return support;
}

std::optional<std::string> SupportSet::digest_of(const Deployment& deployed,
                                                 std::span<const Data> inputs) {
  const Needs needs = needs_of_support(deployed);
  const Listener unheard;
  InputDigest digest;
  for (const Data& data : inputs) {
    const Intake intake = workflow::open_data(data, needs, unheard);
    if (data.is_piece || has_unlisted_files(intake.images, data.images.slides)) return std::nullopt;
    digest.add_options(data);
    intake.values ? digest.add_values(*intake.values) : digest.add_images(intake.images);
  }
  return digest.text();
}

}  // namespace coverset
