#pragma once

#include "images/picture.h"

namespace coverset {

/// See `altered`.
Picture turned_and_zoomed(const Picture& picture, const Alteration& how);

}  // namespace coverset
