#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

#include "coverset/dataset.h"
#include "coverset/formats.h"
#include "images/preprocessing.h"

namespace coverset {

/// A folder that coverset-export wrote, as its encoder.json describes it.
struct EncoderFolder {
  std::filesystem::path path;
  EncoderIdentity identity;
  std::size_t width = 0;
  Preprocessing preprocessing;
  std::optional<double> logit_scale;  ///< Only a model with a text tower has one.
};

/// Exports a hub name on its first use. Throws InputError if a file was changed after export.
EncoderFolder open_encoder_folder(const std::string& folder_or_hub_name);

/// Classes x width: the mean of each class's unit prompt embeddings.
Matrix<float> embed_prompts(const EncoderFolder& encoder, const Prompts& prompts);

}  // namespace coverset
