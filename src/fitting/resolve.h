#pragma once

#include "coverset/dataset.h"
#include "coverset/options.h"

// What the options come to, for data of a given shape.
namespace coverset {

/// Fills in the solver, procedure and score. Throws if the options do not suit this kind of data.
/// `rows` are the support's, and `train_only` more rows only train.
FitOptions resolve_options(const Schema& schema, std::size_t rows, FitOptions options,
                           std::size_t train_only = 0);

Procedure default_procedure(Solver solver);
/// Throws OptionError unless the options' solver is one that trains.
void check_takes_train_only(const FitOptions& options);
/// Whether the rows have inner layers that the options' solver leaves out.
bool takes_own_part(const Schema& schema, const FitOptions& options);
bool uses_prototypes(const FitOptions& options);
bool uses_logit_scale(const Schema& schema, const FitOptions& options);

/// Throws what `fit` would for a support of this shape, so that a caller can ask before reading
/// or encoding any row.
void check_support(const Schema& schema, std::size_t rows, const FitOptions& options,
                   std::size_t train_only = 0);

}  // namespace coverset
