// Averages each tower's features over an image's views, and joins the towers.
#include <oneapi/tbb/parallel_for.h>

#include <cmath>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/blocks.h"
#include "encoders/backbone.h"
#include "encoders/onnx/entries.h"

namespace coverset {
namespace {

/// A JPEG that is shrunk to no less than this many times the model's input moves a feature by less
/// than int8 does. It moves a float32 feature by more than an export may, so those are
/// decoded whole.
constexpr std::size_t int8_oversampling = 4;

using Tower = std::unique_ptr<const Backbone>;

std::vector<float> feature_of(const Tower& tower, const Picture& picture) {
  return tower->features(tower->facts.preprocessing.apply(picture));
}

EncoderIdentity joined_identity(std::span<const Tower> towers, std::size_t views) {
  if (towers.size() == 1 && views == 1) return towers[0]->facts.identity;
  const auto all = [&](std::string EncoderIdentity::* field, std::string_view separator) {
    std::string text = towers[0]->facts.identity.*field;
    for (const Tower& tower : towers.subspan(1))
      (text += separator) += tower->facts.identity.*field;
    return text;
  };
  EncoderIdentity identity{
      .name = all(&EncoderIdentity::name, EncoderIdentity::name_separator),
      .weights = all(&EncoderIdentity::weights, "+"),
      .preprocessing = fmt::format(R"({{"encoders":[{}],"views":{}}})",
                                   all(&EncoderIdentity::preprocessing, ","), views),
      .views = views};
  for (const Tower& tower : towers) {
    identity.locations.push_back(tower->facts.identity.locations[0]);
    const std::vector<std::string>& commit = tower->facts.identity.commits;
    identity.commits.push_back(commit.empty() ? "" : commit[0]);
    identity.parts.push_back(tower->facts.widths);
    identity.int8 = identity.int8 || tower->facts.identity.int8;
  }
  if (std::ranges::all_of(identity.parts, [](const EncoderSpan& part) { return part.inner == 0; }))
    identity.parts.clear();
  if (std::ranges::all_of(identity.commits, &std::string::empty)) identity.commits.clear();
  return identity;
}

std::vector<Tower> open_towers(std::span<const std::string> names, const EncoderOptions& options) {
  if (names.empty() || names.size() > limits::encoders) {
    fail<OptionError>("there are {} encoders; the limits are 1 and {}", names.size(),
                      limits::encoders);
  }
  if (options.device != Device::cpu) load<OnnxEntries>().check_device(options.device);
  std::vector<Tower> towers;
  for (const std::string& name : names) {
    const EncoderIdentity& added =
        towers.emplace_back(open_backbone(name, options))->facts.identity;
    for (std::size_t k = 0; k + 1 < towers.size(); ++k) {
      if (towers[k]->facts.identity.gives_same_features(added))
        fail<OptionError>("{} and {} are the same encoder; give it once", names[k], name);
    }
  }
  return towers;
}

/// The mean of the next columns, scaled to one of so many equal shares of a unit vector.
void append_mean(const Matrix<float>& by_view, std::size_t columns, double shares,
                 std::vector<float>& joined) {
  // In double, where the order of the views leaves no trace.
  std::vector<double> sum(columns);
  for (std::size_t view = 0; view < by_view.rows(); ++view) {
    for (std::size_t k = 0; k < columns; ++k) sum[k] += by_view(view, joined.size() + k);
  }
  const double length = std::sqrt(squared_length(std::span(sum)) * shares);
  if (length == 0) fail("the features of its views average to zero. Try ‹views=1›");
  for (const double value : sum) joined.push_back(static_cast<float>(value / length));
}

}  // namespace

struct Encoder::Parts {
  std::vector<Tower> towers;
  EncoderIdentity identity;
  std::size_t width = 0;
  std::vector<EncoderSpan> spans;
};

Encoder::Encoder(const std::string& folder_or_hub_name, const EncoderOptions& options)
    : Encoder(std::span(&folder_or_hub_name, 1), options) {}

Encoder::Encoder(std::span<const std::string> folders_or_hub_names, const EncoderOptions& options)
    : parts_(std::make_shared<Parts>()) {
  options.validate();
  parts_->towers = open_towers(folders_or_hub_names, options);
  parts_->identity = joined_identity(parts_->towers, options.views);
  for (const Tower& tower : parts_->towers) {
    parts_->width += tower->facts.width();
    parts_->spans.push_back(tower->facts.widths);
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
  for (const Tower& tower : parts_->towers)
    all.insert(all.end(), tower->facts.warnings.begin(), tower->facts.warnings.end());
  return all;
}

std::optional<std::size_t> Encoder::sufficient_side() const {
  std::size_t side = 0;
  for (const Tower& tower : parts_->towers) {
    if (!tower->facts.is_int8_export) return std::nullopt;
    const Size& scaled = tower->facts.preprocessing.scaled;
    side = std::max({side, scaled.width, scaled.height});
  }
  return int8_oversampling * side;
}

std::vector<float> Encoder::encode(const std::filesystem::path& image,
                                   const std::optional<Alteration>& alteration) const {
  const Picture picture = decode(image, {}, sufficient_side());
  return alteration ? encode_picture(altered(picture, *alteration)) : encode_picture(picture);
}

std::vector<float> Encoder::encode_picture(const Picture& picture) const {
  const std::vector<Tower>& towers = parts_->towers;
  const std::size_t views = identity().views;
  if (towers.size() == 1 && views == 1) return feature_of(towers[0], picture);

  Matrix<float> by_view(views, width());
  // Isolated, so that a waiting thread does not decode one more image meanwhile.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, views, [&](std::size_t view) {
      const Picture seen = view_of(picture, view);
      for (float* next = &by_view(view, 0); const Tower& tower : towers) {
        checkpoint();
        next = std::ranges::copy(feature_of(tower, seen), next).out;
      }
    });
  });
  std::vector<float> joined;
  const std::size_t all_blocks = std::max<std::size_t>(blocks().size(), 1);
  for (const EncoderSpan& span : parts_->spans) {
    const bool has_halves = span.own > 0 && span.inner > 0 && !span.pooled;
    const auto shares = static_cast<double>(all_blocks * (has_halves ? 2 : 1));
    for (const std::size_t columns :
         has_halves ? std::vector{span.own, span.inner} : blocks_of(span)) {
      append_mean(by_view, columns, shares, joined);
    }
  }
  return joined;
}

void Encoder::add_prototypes(const Prompts& prompts, Schema& schema) const {
  std::vector<const ModelFacts*> folders;
  for (const Tower& tower : parts_->towers) folders.push_back(&tower->facts);
  if (std::ranges::none_of(folders, [](auto one) { return one->logit_scale.has_value(); })) {
    fail(
        "{}: {} no text tower, so prompts cannot be embedded. Leave out ‹prompts›, or use an "
        "image-text encoder",
        identity().name, folders.size() == 1 ? "this encoder has" : "these encoders have");
  }
  set_prototypes(folders, prompts, schema);
}

}  // namespace coverset
