#include "workflow/encoding.h"

#include <mutex>

#include "base/fail.h"
#include "encoders/encoder_name.h"
#include "images/headers.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

/// Opens it, unless it is the last one again and none of its folders has been written since.
Encoder kept_encoder(const std::vector<std::string>& names, const EncoderOptions& options) {
  std::string key =
      fmt::format("{} {} {}", options.views, name_of(options.device), name_of(options.precision));
  for (const std::string& name : names) key += '\n' + EncoderName(name).stamp();
  struct Kept {
    std::mutex mutex;
    std::string key;
    std::optional<Encoder> encoder;
  };
  static Kept& kept = *new Kept;  // Never destroyed, since its runtime may end first.
  if (const std::scoped_lock lock(kept.mutex); kept.encoder && kept.key == key)
    return *kept.encoder;
  Encoder encoder(names, options);
  const std::scoped_lock lock(kept.mutex);
  kept.key = key;
  return kept.encoder.emplace(encoder);
}

/// Each name that the predictor records, at the commit that it records.
std::vector<std::string> at_commits(std::vector<std::string> names,
                                    const EncoderIdentity& recorded) {
  const std::size_t count =
      std::min({names.size(), recorded.locations.size(), recorded.commits.size()});
  for (std::size_t k = 0; k < count; ++k) {
    const EncoderName name(names[k]);
    if (names[k] == recorded.locations[k] && !name.is_folder && is_commit(recorded.commits[k]))
      names[k] = fmt::format("{}@{}{}", name.model, recorded.commits[k], name.suffix);
  }
  return names;
}

}  // namespace

Encoder open_encoder(const Data& data, const Needs& needs, const Listener& listener) {
  if (!needs.origin.empty() && !needs.encoder && data.encoders.empty())
    fail("{}: it names no encoder. Give the one that made its features with ‹encoder›",
         needs.origin);
  const EncoderIdentity otherwise =
      needs.encoder ? *needs.encoder
                    : EncoderIdentity{.locations = {std::string(default_encoder)}, .int8 = true};
  const std::vector<std::string>& names =
      data.encoders.empty() ? otherwise.locations : data.encoders;
  const EncoderOptions options{
      .views = data.views.value_or(otherwise.views),
      .device = data.device,
      .precision = data.precision.value_or(otherwise.is_rounded() ? Precision::automatic
                                                                  : Precision::float32)};
  const auto open = [&](const std::vector<std::string>& these) {
    Encoder encoder = data.keep_encoder ? kept_encoder(these, options) : Encoder(these, options);
    tell_each(listener, "input", encoder.warnings());
    return encoder;
  };
  const std::vector<std::string> pinned = at_commits(names, otherwise);
  if (pinned == names) return open(names);
  try {
    return open(pinned);
  } catch (const Error& error) {
    // An offline cache may hold another commit that changed only the model's description.
    Encoder other = open(names);
    if (!other.identity().gives_same_features(otherwise)) throw;
    tell(listener, "input",
         fmt::format("{}. Another commit is used, which has the same weights and preprocessing",
                     error.what()));
    return other;
  }
}

Prompts prompts_for(const Data& data, std::span<const std::string> classes,
                    const Listener& listener) {
  Prompts prompts = read_prompts(data.prompts, classes);
  tell_each(listener, "input", prompts.warnings);
  return prompts;
}

Encoder prepare_encoder(const Data& data, ImageList& images, const Needs& needs,
                        const Listener& listener) {
  std::optional<Prompts> prompts;
  if (!data.prompts.empty()) prompts = prompts_for(data, images.schema.classes, listener);
  Encoder encoder = open_encoder(data, needs, listener);
  images.schema.width = encoder.width();
  images.schema.blocks = encoder.blocks();
  images.schema.encoder = encoder.identity();
  if (prompts) encoder.add_prototypes(*prompts, images.schema);
  return encoder;
}

std::unique_ptr<RowSource> encode_checked(ImageList images, Encoder encoder,
                                          const Listener& listener, std::vector<CopyPlan> copies) {
  check_images(images, stage(listener, "checking", images.paths.size()));
  Tick tick = stage(listener, "encoding", count_rows(images) + copies.size());
  return encode_images(std::move(images), std::move(encoder), std::move(tick), std::move(copies));
}

}  // namespace coverset::workflow
