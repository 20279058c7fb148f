#pragma once

#include <span>
#include <vector>

#include "coverset/predictor.h"
#include "solvers/solver.h"

namespace coverset {

struct Suspects {
  std::vector<Suspect> rows;
  bool are_many = false;  ///< See Summary::many_suspects.
};

/// The most contradicted first. `rows` gives each held-out row's place in the support.
Suspects find_suspects(const HeldOut& held, std::span<const std::int32_t> labels,
                       std::span<const std::size_t> rows);

}  // namespace coverset
