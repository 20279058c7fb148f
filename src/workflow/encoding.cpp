#include "workflow/encoding.h"

#include <mutex>

#include "base/fail.h"
#include "data/rows.h"
#include "encoders/encoder_name.h"
#include "images/headers.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

namespace fs = std::filesystem;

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

}  // namespace

void read_headers(const Data& data, ImageList& images, const std::optional<Expected>& expected,
                  Use use, const Listener& listener) {
  if (is_part(data) && data.images.slides == Slides::never) return;
  ImageOptions options = data.images;
  if (options.pixel_rules == 0 && expected && expected->encoder)
    options.pixel_rules = expected->encoder->pixel_rules;
  Tiling& tiling = options.tiling = expected.value_or(Expected{}).tiling.value_or(Tiling{});
  tiling.mpp = data.mpp.value_or(tiling.mpp);
  if (data.read.tile > 0) tiling.pixels = data.read.tile;
  survey_images(images, options, stage(listener, "reading headers", images.paths.size()));
  pass_on_warnings(images.schema, listener);
  if (images.schema.tiled) {
    tell(listener, "tiles",
         fmt::format("{} tiles hold tissue, each {} pixels a side at {} micrometres a pixel",
                     count_rows(images), tiling.pixels, tiling.mpp),
         Severity::note);
  } else if (data.mpp || data.read.tile > 0) {
    fail(
        "{}: it is not taken as a slide, so ‹mpp› and ‹tile› would do nothing. To tile it, give "
        "‹slides=always›",
        images.schema.origin);
  }
  mind_repeat(RepeatedIds().find(images.schema, images.rows), use, listener);
}

Encoder open_encoder(const Data& data, const std::optional<Expected>& expected,
                     const Listener& listener) {
  if (expected && !expected->encoder && data.encoders.empty())
    fail("{}: it names no encoder. Give the one that made its features with ‹encoder›",
         expected->origin);
  // A GPU runs exports, which have no inner layers.
  const std::string usual(default_encoder);
  const EncoderIdentity otherwise =
      expected.value_or(Expected{})
          .encoder.value_or(EncoderIdentity{
              .locations = {data.device == Device::cpu ? usual : EncoderName(usual).model},
              .int8 = true});
  const std::vector<std::string>& names =
      data.encoders.empty() ? otherwise.locations : data.encoders;
  const EncoderOptions options{.views = data.views.value_or(otherwise.views),
                               .device = data.device,
                               .precision = data.precision.value_or(
                                   otherwise.int8 ? Precision::automatic : Precision::float32)};
  Encoder encoder = data.keep_encoder ? kept_encoder(names, options) : Encoder(names, options);
  tell_each(listener, "input", encoder.warnings());
  return encoder;
}

Prompts prompts_for(const Data& data, std::span<const std::string> classes,
                    const Listener& listener) {
  Prompts prompts = read_prompts(data.prompts, classes);
  tell_each(listener, "input", prompts.warnings);
  return prompts;
}

Encoder prepare_encoder(const Data& data, ImageList& images,
                        const std::optional<Expected>& expected, const Listener& listener) {
  std::optional<Prompts> prompts;
  if (!data.prompts.empty()) prompts = prompts_for(data, images.schema.classes, listener);
  Encoder encoder = open_encoder(data, expected, listener);
  images.schema.width = encoder.width();
  images.schema.encoder = encoder.identity();
  if (prompts) encoder.add_prototypes(*prompts, images.schema);
  return encoder;
}

void check_no_device(const Data& data, const Schema& schema) {
  if (data.device == Device::cpu) return;
  fail("{}: it holds no images, and ‹device={}› is only for the encoder. The rest runs on the CPU",
       schema.origin, name_of(data.device));
}

Dataset encode_all(ImageList images, Encoder encoder, const Listener& listener,
                   std::vector<CopyPlan> copies, const Gather& gather) {
  check_images(images, stage(listener, "checking", images.paths.size()));
  Tick tick = stage(listener, "encoding", count_rows(images) + copies.size());
  return (gather ? gather : read_all)(
      *encode_images(std::move(images), std::move(encoder), std::move(tick), std::move(copies)));
}

}  // namespace coverset::workflow
