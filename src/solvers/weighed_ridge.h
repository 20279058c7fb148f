#pragma once

#include "solvers/solver.h"

// `ridge` with a fit and a weight for each block.
namespace coverset {

/// Adds the weights that the training rows alone give, to the solution of the blocks' fits.
void add_block_weights(const Training& training, Solution& solution);

std::unique_ptr<Model> make_weighed_ridge(const Training& training, const FitOptions& options);

}  // namespace coverset
