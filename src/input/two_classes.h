#pragma once

#include <memory>
#include <string>
#include <vector>

#include "coverset/formats.h"

// A two-class classifier often gives only the probability of one class.
namespace coverset {

/// The other class, and then the one whose probability the named column has. `labels` may be empty.
std::vector<std::string> two_classes(const std::string& column, std::span<const std::string> labels,
                                     const std::string& origin);

/// Turns each row p into 1 - p and p. Any other source is returned as it is.
std::unique_ptr<RowSource> with_both_probabilities(std::unique_ptr<RowSource> source);

}  // namespace coverset
