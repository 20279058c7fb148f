#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/images.h"
#include "encoders/preprocessing.h"

namespace coverset {

struct ModelFacts {
  std::filesystem::path path;
  EncoderIdentity identity;
  EncoderSpan widths;
  Preprocessing preprocessing;
  std::optional<double> logit_scale = {};  ///< Only a model with a text tower has one.
  /// For a model that is not exported: what coverset-export loads, to embed prompts.
  std::optional<std::string> source = {};
  bool is_int8_export = false;
  bool embeds_by_class = false;  ///< It embeds a class's prompts together, and not one by one.
  std::vector<std::string> warnings = {};

  std::size_t width() const { return widths.own + widths.inner; }
};

/// One model's image tower, whatever runs it. Each image runs alone on the calling thread, and
/// oneTBB runs several side by side. That overlaps decoding with encoding, and a feature cannot
/// depend on a batch.
class Backbone {
 public:
  explicit Backbone(ModelFacts own) : facts(std::move(own)) {}
  virtual ~Backbone() = default;

  /// Of unit length, from what Preprocessing::apply gives. Safe among threads. Throws InputError,
  /// with the cause alone, if the model gives no direction.
  virtual std::vector<float> features(std::span<const float> planes) const = 0;

  const ModelFacts facts;
};

/// Natively where it can, and otherwise as an export. It downloads or exports on first use.
std::unique_ptr<Backbone> open_backbone(const std::string& name, const EncoderOptions& options);

std::unique_ptr<Backbone> open_onnx(ModelFacts facts, Device device);
/// Throws Error unless this ONNX Runtime can use it.
void check_device(Device device);

/// Sets the schema's classes, prototypes and logit scale, for the models' joined features. Their
/// zero-shot logits are then the mean of those of the models that have a text tower.
void set_prototypes(std::span<const ModelFacts* const> models, const Prompts& prompts,
                    Schema& schema);

}  // namespace coverset
