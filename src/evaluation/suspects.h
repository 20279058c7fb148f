#pragma once

#include <span>
#include <vector>

#include "coverset/predictor.h"
#include "solvers/solver.h"

namespace coverset {

/// The most contradicted first. `rows` gives each held-out row's place in the support.
std::vector<Suspect> find_suspects(const HeldOut& held, std::span<const std::int32_t> labels,
                                   std::span<const std::size_t> rows);

}  // namespace coverset
