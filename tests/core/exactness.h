#pragma once

#include "core/helpers.h"

// Holds full conformal predictors to the twin that refits, on every Highway target.
namespace coverset::testing {

inline constexpr double rounding = 1e-9;

/// The point predictions, and the p-values under both guarantees.
void expect_exact(const Dataset& support, const Dataset& test, FitOptions options,
                  const std::vector<Score>& scores = every<Score>());
/// The same, on a small support of unequal classes.
void expect_exact(const WorldShape& shape, const FitOptions& options,
                  const std::vector<Score>& scores = every<Score>());

/// Each row is held out in turn. Its true label's ranks show whether the fit treats all rows
/// alike. Classes must be equally large and in order, and no two scores may tie.
void expect_every_rank_once(const Dataset& all, const FitOptions& options);

}  // namespace coverset::testing
