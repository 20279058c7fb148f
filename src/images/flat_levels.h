#pragma once

#include "images/picture.h"

namespace coverset {

/// A mask is `blank` or `flat`. A photograph or a scan is `shaded`.
enum class Levels { blank, flat, shaded };

/// Whether it is painted in a few flat levels, allowing for edges that JPEG or scaling has blurred.
Levels levels_of(const Picture& picture);

}  // namespace coverset
