#include "encoders/vit/transformer.h"

#include <oneapi/tbb/parallel_for.h>
#include <xxhash.h>

#include <algorithm>
#include <mutex>

#include "base/fail.h"
#include "encoders/onnx/entries.h"
#include "encoders/vit/as_graph.h"
#include "encoders/vit/calibration.h"
#include "encoders/vit/embedded.h"
#include "encoders/vit/packed_file.h"

namespace coverset::vit {
namespace {

namespace fs = std::filesystem;

/// Raise it with any change to what is packed, or how.
constexpr int packing_revision = 2;

/// In the pooled feature, the model's own is one block of five, and so may err more.
bool is_for_blocks(const Options& options) {
  return options.precision == Precision::automatic && options.layers == Layers::pooled;
}

Packed pack(const Config& config, const std::vector<fs::path>& files, const Options& options) {
  const Precision precision = options.precision;
  Weights weights(config, files);
  const Numbers floats =
      precision == Precision::float32 ? Numbers::float32 : Numbers::ordered_float32;
  Packed packed{in_floats(config.architecture, weights, floats), {}, weights.logit_scale()};
  packed.weights_hash = weights.hash();
  if (precision == Precision::automatic)
    packed.network =
        in_integers(packed.network, weights, config.preprocessing, is_for_blocks(options));
  return packed;
}

Packed packed_for(const fs::path& folder, const Config& config, const Options& options,
                  std::optional<std::string>& cache_failure) {
  const std::vector<fs::path> files = weight_files(folder);
  if (options.cache.empty()) return pack(config, files, options);

  // New weights in the same folder take the place of the old ones' file.
  const std::string place =
      fmt::format("{}\n{}\n{}\n{}\n{}", folder.string(), options.hub_name.value_or(""),
                  static_cast<int>(options.precision), packing_signature(),
                  is_for_blocks(options) ? "blocks\n" : "");
  const fs::path path =
      options.cache / fmt::format("{:016x}.packed", XXH3_64bits(place.data(), place.size()));
  const std::string key =
      fmt::format("{}{}\n{}{}{}{}{}{}", place, packing_revision, stamp_of(files),
                  Settings(folder / "config.json").all().dump(), config.preprocessing_json,
                  layouts_json, published_json, heads_json);
  if (auto cached = read_packed(path, key, config.architecture)) return *std::move(cached);

  Packed packed = pack(config, files, options);
  try {
    write_packed(path, key, packed);
  } catch (const Error& error) {
    cache_failure = error.what();
  }
  return packed;
}

}  // namespace

struct Transformer::Parts {
  fs::path folder;
  Config config;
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
  const fs::path& source = parts_->folder = fs::canonical(folder);
  const Config& config = parts_->config = read_config(source, options.hub_name);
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
      options.layers == Layers::pooled ? poolings : inner_blocks(model, options.layers).size();
  about.width = about.own_width + inner * model.width;
  const std::vector<Linear>& layers = packed.network.layers;
  about.int8_layers = static_cast<std::size_t>(std::ranges::count_if(layers, &Linear::is_int8));
  about.int16_layers =
      static_cast<std::size_t>(std::ranges::count(layers, Numbers::int16, &Linear::numbers));
  parts_->layers = options.layers;
  parts_->network = std::move(packed.network);
}

const Description& Transformer::description() const { return parts_->description; }

std::vector<float> Transformer::features(const Picture& fitted) const {
  std::unique_ptr<Pass> pass = parts_->take_pass();
  const Features found = pass->run(description().preprocessing.planes(fitted), parts_->layers);
  parts_->give_back(std::move(pass));
  return found.joined();
}

Engine Transformer::on_cpu() const {
  return {1, [model = *this](std::span<const Picture> one, float* row) {
            std::ranges::copy(model.features(one[0]), row);
          }};
}

Engine Transformer::on_device(Device device, Graph::Type numbers, std::size_t batch) const {
  const Config& config = parts_->config;
  Weights weights(config, weight_files(parts_->folder));
  const Layers layers = parts_->layers;
  Graph graph = graph_of(config, weights, layers, numbers, batch);
  graph.origin = description().identity.name;
  const std::shared_ptr session = load<OnnxEntries>().open_graph(std::move(graph), device);
  return {batch, [=, model = config.architecture](std::span<const Picture> pictures, float* out) {
            auto bytes = Matrix<std::uint8_t>::uninitialised(batch, pictures[0].pixels.size());
            tbb::parallel_for(std::size_t{0}, batch, [&](std::size_t i) {
              std::ranges::copy(pictures[i % pictures.size()].pixels, &bytes(i, 0));
            });
            const Matrix<float> rows = session->run(bytes.data());
            tbb::parallel_for(std::size_t{0}, pictures.size(), [&](std::size_t i) {
              const std::vector<float> feature = features_in(rows.row(i), model, layers).joined();
              std::ranges::copy(feature, out + i * feature.size());
            });
          }};
}

}  // namespace coverset::vit
