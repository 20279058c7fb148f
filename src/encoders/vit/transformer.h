#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/images.h"
#include "encoders/encoder_name.h"
#include "encoders/engine.h"
#include "encoders/graph.h"
#include "encoders/preprocessing.h"
#include "encoders/vit/not_native.h"

namespace coverset::vit {

struct Options {
  std::optional<std::string> hub_name = {};  ///< If the folder was downloaded under one.
  Precision precision = Precision::automatic;
  Layers layers = Layers::own;
  std::filesystem::path cache = {};  ///< A folder for packed weights. If empty, none are kept.
};

struct Description {
  /// Of the model's own feature, whatever the layers. It is the one that its export has.
  EncoderIdentity identity;
  Preprocessing preprocessing;
  std::optional<double> logit_scale;  ///< Only a model with a text tower has one.
  std::size_t width = 0;
  std::size_t own_width = 0;  ///< So many of the first entries are the model's own feature.
  /// How many linear layers run in each. If both are 0, the model runs in float32.
  std::size_t int8_layers = 0;
  std::size_t int16_layers = 0;
  /// Why the packed weights could not be cached, so that the next opening will be slow too.
  std::optional<std::string> cache_failure;

  bool is_float32() const { return int8_layers + int16_layers == 0; }
};

/// A vision transformer, run straight from a model's folder.
class Transformer {
 public:
  /// Throws NotNative for a model that has to be exported, and InputError for a damaged one.
  Transformer(const std::filesystem::path& folder, const Options& options);

  const Description& description() const;

  /// Of unit length or not finite, from what Preprocessing::apply gives. It runs on the calling
  /// thread alone, and any number of threads may call it at once.
  std::vector<float> features(const Picture& fitted) const;

  Engine on_cpu() const;
  /// The same model as a graph in ONNX Runtime, from its files again.
  Engine on_device(Device device, Graph::Type numbers, std::size_t batch) const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

}  // namespace coverset::vit
