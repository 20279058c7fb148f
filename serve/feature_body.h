#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"

namespace coverset::serve {

/// The rows of a JSON body. Throws a Refusal that names the key, the row and the cause.
Dataset parse_feature_body(std::string_view body, Content content);

}  // namespace coverset::serve
