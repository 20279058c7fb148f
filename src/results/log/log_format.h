#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "coverset/predictor.h"

namespace coverset {

/// How the first line of the predictor's log starts. It names what the predictor was fitted on and
/// how, and not its miss rates.
std::string log_opening(const Predictor& predictor);

/// Throws InputError unless `start` is that opening or, if a writer was killed, a part of it.
void check_log_opening(const std::filesystem::path& path, std::string_view start,
                       std::string_view opening);

}  // namespace coverset
