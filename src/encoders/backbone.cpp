// Chooses what runs an encoder.
#include "encoders/backbone.h"

#include <algorithm>

#include "base/fail.h"
#include "encoders/encoder_folder.h"
#include "encoders/encoder_name.h"
#include "encoders/helpers.h"
#include "encoders/hub_model.h"
#include "encoders/onnx/entries.h"
#include "encoders/vit/transformer.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

class Native final : public Backbone {
 public:
  Native(const vit::Transformer& transformer, const fs::path& folder, const EncoderName& name)
      : Backbone(facts_of(transformer.description(), folder, name)), transformer_(transformer) {}

  std::vector<float> features(std::span<const float> planes) const override {
    return transformer_.features(planes);
  }

 private:
  static ModelFacts facts_of(const vit::Description& about, const fs::path& folder,
                             const EncoderName& name) {
    ModelFacts own{
        .path = folder,
        .identity = about.identity,
        .widths = {about.own_width, about.width - about.own_width, name.layers == Layers::pooled},
        .preprocessing = about.preprocessing,
        .logit_scale = about.own_width > 0 ? about.logit_scale : std::nullopt,
        .source = about.identity.locations[0]};
    if (const std::string commit = folder.filename(); !name.is_folder && is_commit(commit)) {
      own.identity.commits = {commit};
      own.source = name.model + '@' + commit;
    }
    own.identity.name += name.suffix;
    own.identity.locations[0] += name.suffix;
    own.identity.int8 = !about.is_float32();
    if (name.layers != Layers::own) own.identity.parts = {own.widths};
    if (about.cache_failure)
      own.warnings = {"the encoder's weights must be packed again on each run, which is slow: " +
                      prepare_cache_folder().value_or(*about.cache_failure)};
    return own;
  }

  vit::Transformer transformer_;
};

void check_links(const fs::path& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string ending = entry.path().extension();
    if (entry.is_symlink() && !entry.exists() && (ending == ".json" || ending == ".safetensors"))
      fail(
          "{}: it is a link to a file that is not there. A folder in the hub's cache holds only "
          "links, so copy it with `cp -rL`",
          entry.path().string());
  }
}

std::unique_ptr<Backbone> open_folder(const fs::path& folder, const EncoderName& name,
                                      Precision precision) {
  check_links(folder);
  if (!fs::exists(folder / "config.json"))
    throw vit::NotNative(name.model + ": it has no config.json");
  prepare_cache_folder();
  const vit::Transformer transformer(
      folder, {.hub_name = name.is_folder ? std::nullopt : std::optional(name.model),
               .precision = precision,
               .layers = name.layers,
               .cache = has_cache_folder() ? cache_folder() / "packed" : ""});
  return std::make_unique<Native>(transformer, folder, name);
}

std::unique_ptr<Backbone> open_native(const EncoderName& name, Precision precision) {
  if (name.is_folder) return open_folder(name.model, name, precision);
  if (const auto known = last_download(name)) {
    try {
      return open_folder(*known, name, precision);
    } catch (const vit::NotNative&) {
      if (is_exported(name)) throw;
    } catch (const InputError&) {
      // Like a model that seems not to be native, it may be a part of a download.
      return open_folder(download(name), name, precision);
    }
  }
  return open_folder(download(name), name, precision);
}

/// A predictor that was fitted through an export is served by that, whatever the hub has now.
bool takes_export(const EncoderName& name, const EncoderOptions& options) {
  if (name.is_folder) return fs::exists(fs::path(name.model) / "encoder.json");
  return name.is_int8_export || options.device != Device::cpu ||
         (name.layers == Layers::own && options.precision == Precision::float32 &&
          is_exported(name));
}

}  // namespace

std::unique_ptr<Backbone> open_backbone(const std::string& name, const EncoderOptions& options) {
  const EncoderName parsed(name);
  if (parsed.is_folder && parsed.is_int8_export)
    fail("{}: {} goes only with a hub name. For a model's folder, have coverset-export quantise it",
         name, int8_suffix);
  if (!parsed.is_folder && !parsed.is_hub_name()) {
    fail(
        "{}: there is no such encoder folder, and it is not a hub name like owner/model or "
        "owner/model@commit. If the folder moved, give its new place with ‹encoder›",
        name);
  }
  // The suffix may come from a predictor, whose user cannot just leave it out.
  if (parsed.layers != Layers::own && options.device != Device::cpu) {
    fail(
        "{}: inner layers run only on the CPU. Leave out ‹device=cuda›, or fit the predictor on "
        "features of this encoder without {}",
        name, parsed.suffix);
  }
  std::string reason = options.device == Device::cpu ? "it is an exported encoder"
                                                     : "a GPU runs only exported encoders";
  if (!takes_export(parsed, options)) {
    try {
      if (options.device == Device::cpu) return open_native(parsed, options.precision);
    } catch (const vit::NotNative& error) {
      reason = error.what();
    }
    if (parsed.is_folder)
      fail(
          "{}: coverset cannot run it as it is ({}). If it holds a model, export that to a new "
          "folder with coverset-export",
          name, reason);
  }
  if (parsed.layers != Layers::own)
    fail(
        "{}: only a vision transformer that coverset runs itself has inner layers ({}). Leave out "
        "{}",
        name, reason, parsed.suffix);
  const auto& onnx = load<OnnxEntries>();  // Before an export, which takes minutes.
  return onnx.open_onnx(
      parsed.is_folder ? read_export(fs::canonical(parsed.model)) : cached_export(parsed),
      options.device);
}

}  // namespace coverset
