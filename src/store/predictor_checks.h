#pragma once

#include <span>

#include "conformal/fitted.h"

// Whether a loaded predictor's arrays fit together, so that even a forged checksum cannot cause a
// stray access.
namespace coverset {

/// The summary and the model, which every format has alike.
bool has_sound_model(const Saved& saved);

/// The ranked rows with their novelty, and under split conformal their `scores`, before `seal`.
bool has_sound_ranked_rows(const Saved& saved, std::span<const double> scores);

/// All else, after `seal`.
bool is_sound_after_sealing(const Saved& saved);

}  // namespace coverset
