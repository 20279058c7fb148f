#pragma once

#include <optional>
#include <string>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/options.h"

namespace coverset {

/// Warnings that a support set's labels may not mean what they are taken to. Throws InputError if
/// they are evidently measurements or masks. Only a classifier's outputs need their values.
std::vector<std::string> label_doubts(const Schema& schema, const Rows& rows,
                                      const FitOptions& options);

/// A warning, if some of these bags are incomplete.
std::optional<std::string> doubt_incomplete_bags(const Schema& schema, const Rows& bags);

}  // namespace coverset
