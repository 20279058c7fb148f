#pragma once

#include <nlohmann/json.hpp>

#include "coverset/dataset.h"

namespace coverset {

/// As it stands in a predictor's JSON and in the `encoder` array of an .npz.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(EncoderIdentity, name, weights, preprocessing, location)

}  // namespace coverset
