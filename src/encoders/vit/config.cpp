#include "encoders/vit/config.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "encoders/read_preprocessing.h"
#include "encoders/vit/embedded.h"
#include "encoders/vit/libraries.h"
#include "encoders/vit/not_native.h"

namespace coverset::vit {
namespace {

namespace fs = std::filesystem;

/// Past this, attention's integers would have too few bits for each token.
constexpr std::size_t most_tokens = 16'384;
constexpr std::size_t most_blocks = 1'000;
constexpr std::size_t published_crop = 224;

/// Against as many of the path's last parts as the pattern has.
bool ends_like(const std::string& path, const std::string& pattern) {
  const fs::path whole(path);
  auto part = whole.end();
  fs::path end = *--part;
  for (auto left = std::ranges::count(pattern, '/'); left > 0 && part != whole.begin(); --left)
    end = *--part / end;
  return ::fnmatch(pattern.c_str(), end.c_str(), FNM_PATHNAME) == 0;
}

bool has_name(const std::string& source, bool is_folder, const std::string& pattern) {
  if (!is_folder) return ends_like(source, pattern);
  const std::string owner = pattern.substr(0, pattern.find('/'));
  const std::string model = pattern.substr(owner.size() + 1);
  return ends_like(source, model) ||
         ends_like(source, fmt::format("models--{}--{}/snapshots/*", owner, model));
}

/// By its hub name, its folder's name or its configuration, as the exporter finds it.
Json find_published(Settings file, const std::string& source, bool is_folder) {
  static const Json models = Json::parse(published_json);
  Json stated = file.all();
  for (const char* part : {"pretrained_cfg", "model_args", "text_config"})
    stated.update(file.part(part));
  for (const Json& model : models) {
    Json with_signs = stated;
    with_signs.update(model.value("signs", Json::object()));
    const bool has_signs = model.contains("signs") && with_signs == stated;
    const bool is_named = std::ranges::any_of(model["names"], [&](const Json& name) {
      return has_name(folded(source), is_folder, folded(name.get<std::string>()));
    });
    if (model.value("kind", "") == file.text("model_type") && (has_signs || is_named)) return model;
  }
  return Json::object();
}

Json published_preprocessing(const Json& pixels) {
  return torchvision_preprocessing({{"short_side", pixels["short_side"]}},
                                   {published_crop, published_crop}, pixels["filter"],
                                   pixels["mean"], pixels["std"]);
}

/// Until now, the architecture's input is the size that the model was made for.
void fit_to_crop(Config& config, const fs::path& file) {
  Architecture& model = config.architecture;
  if (!config.preprocessing.is_valid())
    fail<NotNative>("{}: its preprocessing pads images, or has impossible sizes", file.string());
  config.storage.grid = model.grid();
  const std::size_t stored_patches = model.patches();
  model.input = config.preprocessing.crop;
  if (stored_patches == 0 || model.patches() == 0)
    fail("{}: its patches are larger than its images", file.string());
  if (!config.storage.interpolates &&
      (model.patches() != stored_patches || model.grid().width != config.storage.grid.width)) {
    fail<NotNative>("{}: its images are not cropped to the model's size", file.string());
  }
}

void check_sizes(const Architecture& model, const fs::path& file) {
  if (model.width % model.heads != 0)
    fail("{}: a width of {} cannot have {} heads", file.string(), model.width, model.heads);
  if (model.hidden == 0 || model.hidden > limits::width)
    fail("{}: its MLP cannot have a width of {}", file.string(), model.hidden);
  if (model.tokens() > most_tokens || model.depth > most_blocks) {
    fail<NotNative>("{}: coverset's built-in encoder takes at most {} tokens and {} blocks",
                    file.string(), most_tokens, most_blocks);
  }
}

}  // namespace

const Json& layouts() {
  static const Json parsed = Json::parse(layouts_json);
  return parsed;
}

Json json_of(Size size) { return {{"height", size.height}, {"width", size.width}}; }

Json torchvision_preprocessing(const Json& resize, Size crop, const std::string& filter,
                               const Json& mean, const Json& deviation) {
  return {{"resize", resize}, {"crop", json_of(crop)}, {"place", "even-middle"}, {"filter", filter},
          {"mean", mean},     {"std", deviation},      {"rescale", 1.0 / 255}};
}

Activation activation_of(Settings& settings, const std::string& key) {
  using enum Activation;
  static const std::map<std::string, Activation> known{
      {"gelu", gelu},           {"gelu_pytorch_tanh", tanh_gelu}, {"gelu_new", tanh_gelu},
      {"gelu_tanh", tanh_gelu}, {"quick_gelu", quick_gelu},       {"silu", silu},
      {"swish", silu}};
  const auto found = known.find(settings.text(key));
  if (found == known.end()) settings.unsupported(key);
  return found->second;
}

std::size_t square_patch(Settings& settings) {
  const Size patch = settings.sides("patch_size");
  if (patch.width != patch.height) settings.unsupported("patch_size");
  return patch.width;
}

Config read_config(const fs::path& folder, const std::optional<std::string>& hub_name) {
  if (!fs::exists(folder / "config.json"))
    fail<NotNative>("{}: it has no config.json", folder.string());
  Settings file(folder / "config.json");
  const std::string type = file.text("model_type");
  if (type.empty() && fs::exists(folder / "open_clip_config.json"))
    fail<NotNative>("{}: it is an open_clip model", folder.string());
  const Json published =
      find_published(file, hub_name.value_or(fs::canonical(folder).string()), !hub_name);

  Config config = type.empty() ? timm_config(file, published) : transformers_config(file);
  const Json pixels = published.contains("pixels") ? published_preprocessing(published["pixels"])
                      : type.empty()               ? timm_preprocessing(file)
                                                   : processor_preprocessing(folder, type);
  config.preprocessing_json = pixels.dump();
  config.preprocessing = read_preprocessing(pixels);
  if (published.value("patch_mean", false)) {
    config.architecture.pooling = Pooling::class_and_patch_mean;
    config.variant = "patch mean";
  }
  if (published.value("lowercase", false)) config.variant += "lowercase";
  fit_to_crop(config, file.file());
  check_sizes(config.architecture, file.file());
  return config;
}

}  // namespace coverset::vit
