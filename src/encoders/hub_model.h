#pragma once

#include <filesystem>
#include <optional>

#include "encoders/encoder_name.h"

// A model's files in the hub's own cache, whose folder is named after their commit. coverset keeps
// a link to that, since coverset-download takes a second to start.
namespace coverset {

/// Where an earlier `download` found it, unless that is gone.
std::optional<std::filesystem::path> last_download(const EncoderName& name);

/// It needs no cache folder of coverset's own.
std::filesystem::path download(const EncoderName& name);

}  // namespace coverset
