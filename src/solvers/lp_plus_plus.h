#pragma once

#include "solvers/probe.h"

namespace coverset {

/// The derivatives of a head's mean cross-entropy: by each class's sum of rows, in the same form
/// as that sum, and by its text weight and its bias.
void linear_gradient(const ProbeRows& rows, std::span<const std::int32_t> labels, const Head& head,
                     Head& gradient);

}  // namespace coverset
