#include "encoders/vit/transformer.h"

#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/fail.h"
#include "encoders/vit/calibration.h"
#include "encoders/vit/embedded.h"
#include "encoders/vit/packed_file.h"

namespace coverset::vit {
namespace {

namespace fs = std::filesystem;

/// Raise it with any change to what is packed, or how.
constexpr int packing_revision = 1;

Packed pack(const Config& config, const std::vector<fs::path>& files, Precision precision) {
  Weights weights(config, files);
  const Numbers floats =
      precision == Precision::float32 ? Numbers::float32 : Numbers::ordered_float32;
  Packed packed{in_floats(config.architecture, weights, floats), {}, weights.logit_scale()};
  packed.weights_hash = weights.hash();
  if (precision == Precision::automatic)
    packed.network = in_integers(packed.network, weights, config.preprocessing);
  return packed;
}

Packed packed_for(const fs::path& folder, const Config& config, const Options& options,
                  std::optional<std::string>& cache_failure) {
  const std::vector<fs::path> files = weight_files(folder);
  if (options.cache.empty()) return pack(config, files, options.precision);

  // New weights in the same folder take the place of the old ones' file.
  const std::string place =
      fmt::format("{}\n{}\n{}\n{}\n", folder.string(), options.hub_name.value_or(""),
                  static_cast<int>(options.precision), packing_signature());
  const fs::path path =
      options.cache / fmt::format("{:016x}.packed", XXH3_64bits(place.data(), place.size()));
  const std::string key =
      fmt::format("{}{}\n{}{}{}{}{}{}", place, packing_revision, stamp_of(files),
                  Settings(folder / "config.json").all().dump(), config.preprocessing_json,
                  layouts_json, published_json, heads_json);
  if (auto cached = read_packed(path, key, config.architecture)) return *std::move(cached);

  Packed packed = pack(config, files, options.precision);
  try {
    write_packed(path, key, packed);
  } catch (const Error& error) {
    cache_failure = error.what();
  }
  return packed;
}

}  // namespace

struct Transformer::Parts {
  Description description;
  Layers layers = Layers::own;
  Network network;

  /// Fresh memory would have to be cleared and faulted in for each image, so it is handed on.
  std::vector<std::unique_ptr<Pass>> idle;
  std::mutex mutex;

  /// Nothing waits for the lock, since in a forked child its holder may be gone.
  std::unique_ptr<Pass> take_pass() {
    if (const std::unique_lock lock(mutex, std::try_to_lock); lock && !idle.empty()) {
      std::unique_ptr<Pass> pass = std::move(idle.back());
      idle.pop_back();
      return pass;
    }
    return std::make_unique<Pass>(network);
  }

  void give_back(std::unique_ptr<Pass> pass) {
    if (const std::unique_lock lock(mutex, std::try_to_lock); lock) idle.push_back(std::move(pass));
  }
};

Transformer::Transformer(const fs::path& folder, const Options& options)
    : parts_(std::make_shared<Parts>()) {
  if (!fs::is_directory(folder)) fail("{}: there is no such folder", folder.string());
  const fs::path source = fs::canonical(folder);
  const Config config = read_config(source, options.hub_name);
  Description& about = parts_->description;
  Packed packed = packed_for(source, config, options, about.cache_failure);

  about.identity = {.name = options.hub_name.value_or(source.filename().string()),
                    .weights = packed.weights_hash,
                    .preprocessing = config.preprocessing_json,
                    .locations = {options.hub_name.value_or(source.string())}};
  about.preprocessing = config.preprocessing;
  about.logit_scale = packed.logit_scale;
  const Architecture& model = config.architecture;
  about.own_width = options.layers == Layers::early ? 0 : model.own_width();
  const std::size_t inner =
      options.layers == Layers::pooled ? poolings : model.early_blocks().size();
  about.width = about.own_width + (options.layers == Layers::own ? 0 : inner * model.width);
  const auto count = [&](Numbers numbers) {
    return static_cast<std::size_t>(
        std::ranges::count(packed.network.layers, numbers, &Linear::numbers));
  };
  about.int8_layers = count(Numbers::int8) + count(Numbers::refined_int8);
  about.refined_layers = count(Numbers::refined_int8);
  about.int16_layers = count(Numbers::int16);
  parts_->layers = options.layers;
  parts_->network = std::move(packed.network);
}

const Description& Transformer::description() const { return parts_->description; }

std::vector<float> Transformer::features(std::span<const float> planes) const {
  const Size input = parts_->network.model.input;
  if (planes.size() != 3 * input.width * input.height) {
    fail("{}: it takes 3 planes of {} x {} pixels", description().identity.name, input.width,
         input.height);
  }
  const Layers layers = parts_->layers;
  std::unique_ptr<Pass> pass = parts_->take_pass();
  const Features found = pass->run(planes, layers);
  std::vector<float> joined;
  append_scaled(found.own, 1, joined);
  append_scaled(found.early, 1, joined);
  const std::size_t width = parts_->network.model.width;
  for (std::size_t first = 0; first < found.pooled.size(); first += width)
    append_scaled(std::span(found.pooled).subspan(first, width), 1, joined);
  // After rounding to float, so that the own part is exactly the plain feature times one number.
  const double parts = layers == Layers::pooled ? 1 + poolings : layers == Layers::inner ? 2 : 1;
  for (const auto share = static_cast<float>(std::sqrt(1 / parts)); float& value : joined)
    value *= share;
  if (!std::ranges::all_of(joined, [](float value) { return std::isfinite(value); }))
    fail("{}: its features of this image are zero or not finite", description().identity.name);
  parts_->give_back(std::move(pass));
  return joined;
}

}  // namespace coverset::vit
