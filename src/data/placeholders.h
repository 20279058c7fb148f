#pragma once

#include <string_view>

namespace coverset {

/// Whether a name stands in for one that is unknown or was removed, as ANONYMOUS and 000000 do.
/// Many patients can share such a name. Any DICOM issuer after ^^^ is ignored.
bool is_placeholder(std::string_view name);

/// Whether the first is all zeros and the second could soon follow it, as 00002 does 00000.
bool starts_numbering(std::string_view zeros, std::string_view other);

}  // namespace coverset
