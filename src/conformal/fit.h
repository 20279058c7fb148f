#pragma once

#include "conformal/fitted.h"
#include "conformal/support.h"
#include "coverset/predictor.h"

// The steps of `fit`, for comparisons: they have no use for its estimates, and give rows roles
// that `fit` must never give them.
namespace coverset {

/// The given rows, not yet solved.
Training training_of(const Dataset& dataset, const Support& support,
                     std::span<const std::size_t> rows, const FitOptions& options);

RankedRows ranked_of(const Support& support, const Roles& roles);

/// Its summary has the counts alone. The options must be resolved.
Predictor fit_without_estimates(const Dataset& dataset, const Support& support, const Roles& roles,
                                const FitOptions& options);

}  // namespace coverset
