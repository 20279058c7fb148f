#pragma once

#include <string>
#include <string_view>

#include "conformal/fitted.h"

namespace coverset {

/// Raise it for any change that an older coverset would misread, and keep reading the old form.
inline constexpr int predictor_format = 4;

/// The text of predictor.json: the summary, and the few numbers that are not in arrays.
std::string write_predictor_json(const Saved& saved);

/// Fills those parts of `saved`, and gives the file's format. Throws InputError, starting with
/// `origin`, for a newer one.
int read_predictor_json(std::string_view text, const std::string& origin, Saved& saved);

}  // namespace coverset
