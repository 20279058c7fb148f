// Chooses what runs an encoder.
#include "encoders/backbone.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/vectors.h"
#include "encoders/device.h"
#include "encoders/encoder_folder.h"
#include "encoders/encoder_name.h"
#include "encoders/helpers.h"
#include "encoders/hub_model.h"
#include "encoders/onnx/entries.h"
#include "encoders/vit/transformer.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

ModelFacts facts_of(const vit::Description& about, const fs::path& folder,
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

/// Of the model's files, on the CPU.
struct Native {
  vit::Transformer transformer;
  ModelFacts facts;
};

Native open_folder(const fs::path& folder, const EncoderName& name, Precision precision) {
  check_links(folder);
  if (!fs::exists(folder / "config.json"))
    throw vit::NotNative(name.model + ": it has no config.json");
  prepare_cache_folder();
  const vit::Transformer transformer(
      folder, {.hub_name = name.is_folder ? std::nullopt : std::optional(name.model),
               .precision = precision,
               .layers = name.layers,
               .cache = has_cache_folder() ? cache_folder() / "packed" : ""});
  return {transformer, facts_of(transformer.description(), folder, name)};
}

Native find_native(const EncoderName& name, Precision precision) {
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

constexpr std::array device_types{Graph::Type::float16, Graph::Type::float32};

Backbone open_native(const EncoderName& name, const EncoderOptions& options) {
  const Device device = options.device;
  const Native native =
      find_native(name, device == Device::cpu ? options.precision : Precision::float32);
  Backbone on_cpu{native.facts, native.transformer.on_cpu()};
  if (device == Device::cpu) return on_cpu;
  return on_checked_device(
      on_cpu, std::bind_front(&vit::Transformer::on_device, native.transformer, device),
      std::span(device_types).subspan(options.precision == Precision::automatic ? 0 : 1),
      batch_for(native.facts.preprocessing.crop));
}

Backbone open_export(const ModelFacts& facts, Device device) {
  if (facts.is_int8_export && device != Device::cpu)
    fail("{}: an int8 encoder runs only on the CPU. Leave out ‹device=cuda›", facts.identity.name);
  Backbone on_cpu{facts, exported_engine(facts, Device::cpu, 1)};
  if (device == Device::cpu) return on_cpu;
  return on_checked_device(
      on_cpu, [=](Graph::Type, std::size_t batch) { return exported_engine(facts, device, batch); },
      std::span(device_types).last(1), batch_for(facts.preprocessing.crop));
}

/// A predictor that was fitted through an export is served by that, whatever the hub has now.
bool takes_export(const EncoderName& name, const EncoderOptions& options) {
  if (name.is_folder) return fs::exists(fs::path(name.model) / "encoder.json");
  return name.is_int8_export || (name.layers == Layers::own &&
                                 options.precision == Precision::float32 && is_exported(name));
}

}  // namespace

Matrix<float> Backbone::features(std::span<const Picture> fitted) const {
  Matrix<float> rows(fitted.size(), facts.width());
  // Isolated, so that a waiting thread does not decode one more image meanwhile.
  tbb::this_task_arena::isolate([&] {
    tbb::parallel_for(std::size_t{0}, fitted.size(), engine.batch, [&](std::size_t first) {
      checkpoint();
      engine.run(fitted.subspan(first, std::min(engine.batch, fitted.size() - first)),
                 &rows(first, 0));
    });
  });
  return rows;
}

Engine exported_engine(const ModelFacts& facts, Device device, std::size_t batch) {
  const Preprocessing& pixels = facts.preprocessing;
  const std::shared_ptr session = load<OnnxEntries>().open_onnx_file(
      facts.path / "model.onnx", shape_of(batch, 3, pixels.crop.height, pixels.crop.width),
      facts.width(), device);
  return {session->batch(), [session, pixels](std::span<const Picture> pictures, float* rows) {
            auto planes = Matrix<float>::uninitialised(session->batch(), pictures[0].pixels.size());
            tbb::parallel_for(std::size_t{0}, planes.rows(), [&](std::size_t i) {
              std::ranges::copy(pixels.planes(pictures[i % pictures.size()]), &planes(i, 0));
            });
            const Matrix<float> found = session->run(planes.data());
            std::ranges::copy(unit_rows<float>(found.view().slice(0, pictures.size())).flat(),
                              rows);
          }};
}

Backbone open_backbone(const std::string& name, const EncoderOptions& options) {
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
  std::string reason = "it is an exported encoder";
  if (!takes_export(parsed, options)) {
    try {
      return open_native(parsed, options);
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
  load<OnnxEntries>();  // Before an export, which takes minutes.
  return open_export(
      parsed.is_folder ? read_export(fs::canonical(parsed.model)) : cached_export(parsed),
      options.device);
}

}  // namespace coverset
