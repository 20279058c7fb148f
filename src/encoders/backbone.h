#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/images.h"
#include "encoders/engine.h"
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

/// One model's image tower, whatever runs it. Cheap to copy, and safe among threads.
struct Backbone {
  ModelFacts facts;
  Engine engine;

  /// What the engine gives, for any number of pictures. Their batches run side by side.
  Matrix<float> features(std::span<const Picture> fitted) const;
};

/// Natively where it can, and otherwise as an export. It downloads or exports on first use.
Backbone open_backbone(const std::string& name, const EncoderOptions& options);

Engine exported_engine(const ModelFacts& facts, Device device, std::size_t batch);

/// Sets the schema's classes, prototypes and logit scale, for the models' joined features. Their
/// zero-shot logits are then the mean of those of the models that have a text tower.
void set_prototypes(std::span<const ModelFacts* const> models, const Prompts& prompts,
                    Schema& schema);

}  // namespace coverset
