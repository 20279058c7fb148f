// Averages each tower's features over an image's views, and joins the towers.
#include <cmath>

#include "base/fail.h"
#include "base/pipeline.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "coverset/threads.h"
#include "data/blocks.h"
#include "encoders/backbone.h"
#include "encoders/onnx/entries.h"
#include "images/for_each_image.h"

namespace coverset {
namespace {

/// A JPEG that is shrunk to no less than this many times the model's input moves a feature by less
/// than int8 does. It moves a float32 feature by more than an export may, so those are
/// decoded whole.
constexpr std::size_t int8_oversampling = 4;

EncoderIdentity joined_identity(std::span<const Backbone> towers, std::size_t views) {
  if (towers.size() == 1 && views == 1) return towers[0].facts.identity;
  const auto all = [&](std::string EncoderIdentity::* field, std::string_view separator) {
    std::string text = towers[0].facts.identity.*field;
    for (const Backbone& tower : towers.subspan(1))
      (text += separator) += tower.facts.identity.*field;
    return text;
  };
  EncoderIdentity identity{
      .name = all(&EncoderIdentity::name, EncoderIdentity::name_separator),
      .weights = all(&EncoderIdentity::weights, "+"),
      .preprocessing = fmt::format(R"({{"encoders":[{}],"views":{}}})",
                                   all(&EncoderIdentity::preprocessing, ","), views),
      .views = views};
  for (const Backbone& tower : towers) {
    identity.locations.push_back(tower.facts.identity.locations[0]);
    const std::vector<std::string>& commit = tower.facts.identity.commits;
    identity.commits.push_back(commit.empty() ? "" : commit[0]);
    identity.parts.push_back(tower.facts.widths);
    identity.int8 = identity.int8 || tower.facts.identity.int8;
    identity.float16 = identity.float16 || tower.facts.identity.float16;
  }
  if (std::ranges::all_of(identity.parts, [](const EncoderSpan& part) { return part.inner == 0; }))
    identity.parts.clear();
  if (std::ranges::all_of(identity.commits, &std::string::empty)) identity.commits.clear();
  return identity;
}

std::vector<Backbone> open_towers(std::span<const std::string> names,
                                  const EncoderOptions& options) {
  options.validate();
  if (names.empty() || names.size() > limits::encoders) {
    fail<OptionError>("there are {} encoders; the limits are 1 and {}", names.size(),
                      limits::encoders);
  }
  if (options.device != Device::cpu) load<OnnxEntries>().check_device(options.device);
  std::vector<Backbone> towers;
  for (const std::string& name : names) {
    const EncoderIdentity& added = towers.emplace_back(open_backbone(name, options)).facts.identity;
    for (std::size_t k = 0; k + 1 < towers.size(); ++k) {
      if (towers[k].facts.identity.gives_same_features(added))
        fail<OptionError>("{} and {} are the same encoder; give it once", names[k], name);
    }
  }
  return towers;
}

/// The mean of these columns, scaled to one of so many equal shares of a unit vector.
void append_mean(MatrixView<float> by_view, std::size_t first, std::size_t columns, double shares,
                 std::vector<float>& joined) {
  // In double, where the order of the views leaves no trace.
  std::vector<double> sum(columns);
  for (std::size_t view = 0; view < by_view.rows; ++view) {
    for (std::size_t k = 0; k < columns; ++k) sum[k] += by_view.row(view)[first + k];
  }
  const double length = std::sqrt(squared_length(std::span(sum)) * shares);
  if (length == 0) fail("the features of its views average to zero. Try ‹views=1›");
  for (const double value : sum) joined.push_back(static_cast<float>(value / length));
}

}  // namespace

struct Encoder::Parts {
  std::vector<Backbone> towers;
  EncoderIdentity identity;
  std::size_t width = 0;
  std::vector<EncoderSpan> spans;

  std::vector<float> feature_of(std::span<const Matrix<float>> by_tower, std::size_t image) const;
  void encode_batch(std::size_t first, std::span<std::string> problems, const MakePicture& make,
                    const KeepFeature& keep, const Tick& tick) const;
};

std::vector<float> Encoder::Parts::feature_of(std::span<const Matrix<float>> by_tower,
                                              std::size_t image) const {
  const std::size_t views = identity.views;
  const std::size_t all_blocks = std::max<std::size_t>(blocks_of(spans).size(), 1);
  std::vector<float> joined;
  for (std::size_t k = 0; k < towers.size(); ++k) {
    const MatrixView<float> by_view = by_tower[k].view().slice(image * views, views);
    if (!all_finite({by_view.data, views * by_view.cols}))
      fail("the encoder gives it zero or NaN features");
    if (towers.size() == 1 && views == 1) return {by_view.data, by_view.data + width};
    const EncoderSpan& span = spans[k];
    const bool has_halves = span.own > 0 && span.inner > 0 && !span.pooled;
    const auto shares = static_cast<double>(all_blocks * (has_halves ? 2 : 1));
    for (std::size_t first = 0; const std::size_t columns :
                                has_halves ? std::vector{span.own, span.inner} : blocks_of(span))
      append_mean(by_view, std::exchange(first, first + columns), columns, shares, joined);
  }
  return joined;
}

void Encoder::Parts::encode_batch(std::size_t first, std::span<std::string> problems,
                                  const MakePicture& make, const KeepFeature& keep,
                                  const Tick& tick) const {
  const std::size_t views = identity.views;
  std::vector fitted(towers.size(), std::vector<Picture>(problems.size() * views));
  const std::vector<std::string> unread = for_each_image(problems.size(), {}, [&](std::size_t i) {
    const Picture picture = make(first + i);
    for (std::size_t view = 0; view < views; ++view) {
      const Picture turned = view > 0 ? view_of(picture, view) : Picture();
      for (std::size_t k = 0; k < towers.size(); ++k)
        fitted[k][i * views + view] =
            towers[k].facts.preprocessing.apply(view > 0 ? turned : picture);
    }
  });
  std::vector<std::size_t> places;  // Of each image, among those that were read.
  places.reserve(unread.size());
  for (std::size_t read = 0; const std::string& problem : unread)
    places.push_back(problem.empty() ? read++ : read);

  std::vector<Matrix<float>> by_tower;
  for (std::size_t k = 0; k < towers.size(); ++k) {
    std::vector<Picture> readable;
    for (std::size_t i = 0; i < fitted[k].size(); ++i) {
      if (unread[i / views].empty()) readable.push_back(std::move(fitted[k][i]));
    }
    by_tower.push_back(towers[k].features(readable));
  }
  const auto finish = [&](std::size_t i) {
    if (!unread[i].empty()) throw InputError(unread[i]);
    keep(first + i, feature_of(by_tower, places[i]));
  };
  std::ranges::move(for_each_image(problems.size(), tick, finish), problems.begin());
}

Encoder::Encoder(const std::string& folder_or_hub_name, const EncoderOptions& options)
    : Encoder(std::span(&folder_or_hub_name, 1), options) {}

Encoder::Encoder(std::span<const std::string> folders_or_hub_names, const EncoderOptions& options)
    : Encoder(open_towers(folders_or_hub_names, options), options.views) {}

Encoder::Encoder(std::vector<Backbone> towers, std::size_t views)
    : parts_(std::make_shared<Parts>()) {
  parts_->towers = std::move(towers);
  parts_->identity = joined_identity(parts_->towers, views);
  for (const Backbone& tower : parts_->towers) {
    parts_->width += tower.facts.width();
    parts_->spans.push_back(tower.facts.widths);
  }
  if (width() > limits::width) {
    fail("{}: together their features have width {}, which exceeds the limit of {}",
         identity().name, width(), limits::width);
  }
}

const EncoderIdentity& Encoder::identity() const { return parts_->identity; }

std::size_t Encoder::width() const { return parts_->width; }

std::vector<std::size_t> Encoder::blocks() const { return blocks_of(parts_->spans); }

std::vector<std::string> Encoder::warnings() const {
  std::vector<std::string> all;
  for (const Backbone& tower : parts_->towers)
    all.insert(all.end(), tower.facts.warnings.begin(), tower.facts.warnings.end());
  return all;
}

std::optional<std::size_t> Encoder::sufficient_side() const {
  std::size_t side = 0;
  for (const Backbone& tower : parts_->towers) {
    if (!tower.facts.is_int8_export) return std::nullopt;
    const Size& scaled = tower.facts.preprocessing.scaled;
    side = std::max({side, scaled.width, scaled.height});
  }
  return int8_oversampling * side;
}

std::vector<float> Encoder::encode(const std::filesystem::path& image,
                                   const std::optional<Alteration>& alteration) const {
  const auto make = [&](std::size_t) {
    Picture picture = decode(image, {}, sufficient_side());
    return alteration ? altered(picture, *alteration) : picture;
  };
  std::vector<float> feature;
  const auto keep = [&](std::size_t, std::span<const float> own) {
    feature.assign(own.begin(), own.end());
  };
  if (const std::string problem = encode_each(1, make, keep)[0]; !problem.empty())
    throw InputError(problem);
  return feature;
}

std::size_t Encoder::batch_size() const {
  std::size_t images = 1;
  for (const Backbone& tower : parts_->towers)
    images = std::max(images, tower.engine.batch / identity().views);
  return images;
}

std::vector<std::string> Encoder::encode_each(std::size_t count, const MakePicture& make,
                                              const KeepFeature& keep, const Tick& tick) const {
  std::vector<std::string> problems(count);
  const std::size_t size = batch_size();
  // A few batches feed a device. Single images are many, so that a slow one holds up no thread.
  const std::size_t under_way = size > 1 ? 5 : 16 * ThreadLimit::current();
  std::size_t next = 0;
  run_in_order<std::size_t>(
      under_way,
      [&] { return next < count ? std::optional(std::exchange(next, next + size)) : std::nullopt; },
      [&](std::size_t first) {
        parts_->encode_batch(first,
                             std::span(problems).subspan(first, std::min(size, count - first)),
                             make, keep, tick);
      },
      [](std::size_t) {});
  return problems;
}

void Encoder::add_prototypes(const Prompts& prompts, Schema& schema) const {
  std::vector<const ModelFacts*> folders;
  for (const Backbone& tower : parts_->towers) folders.push_back(&tower.facts);
  if (std::ranges::none_of(folders, [](auto one) { return one->logit_scale.has_value(); })) {
    fail(
        "{}: {} no text tower, so prompts cannot be embedded. Leave out ‹prompts›, or use an "
        "image-text encoder",
        identity().name, folders.size() == 1 ? "this encoder has" : "these encoders have");
  }
  set_prototypes(folders, prompts, schema);
}

}  // namespace coverset
