#pragma once

#include <optional>
#include <span>
#include <string>

#include "coverset/deployment.h"

namespace coverset {

/// A predictor's labelled rows, ready to be shown beside its answers.
struct SupportSet {
  /// Reads the inputs, and encodes any images.
  static SupportSet read(const Deployment& deployed, std::span<const Data> inputs,
                         const Listener& listener);
  /// A hash of all that `read` would take from the inputs, which needs no encoder. Nothing if some
  /// of that lies in files that they do not list.
  static std::optional<std::string> digest_of(const Deployment& deployed,
                                              std::span<const Data> inputs);

  Explainer explainer;
  std::size_t rows = 0;
  Thumbnailer pictures = {};  ///< Empty unless some input is images.
  std::optional<std::string> digest = {};
};

}  // namespace coverset
