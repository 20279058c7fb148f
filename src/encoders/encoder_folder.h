#pragma once

#include <filesystem>
#include <string>

#include "encoders/backbone.h"
#include "encoders/encoder_name.h"

// A folder that coverset-export wrote, as its encoder.json describes it.
namespace coverset {

/// Throws InputError if a file was changed after export.
ModelFacts read_export(const std::filesystem::path& folder,
                       const std::optional<std::string>& hub_name = {});

bool is_exported(const EncoderName& hub_name);
/// Exports it to the user's cache on its first use.
ModelFacts cached_export(const EncoderName& hub_name);

}  // namespace coverset
