#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "coverset/predictor.h"

namespace coverset {

/// How the first line of a predictor's log starts. It names all that decides the predictor's
/// answers, except its miss rates.
struct LogOpening {
  explicit LogOpening(const Predictor& predictor);

  /// Throws InputError unless `start` has one of these or, if a writer was killed, a part of one.
  void check(const std::filesystem::path& path, std::string_view start) const;

  std::string latest;
  /// Format 1 has the same length and the same rows, and its hash left out some options.
  std::string first;
};

}  // namespace coverset
