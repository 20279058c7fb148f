#pragma once

#include <string>

#include "data/findings.h"

namespace coverset {

/// For a list of numbers where text is wanted. [0, 1] could be two findings, or only the second.
[[noreturn]] void refuse_numbers_as_text(const std::string& origin, std::size_t row_number,
                                         const std::string& column);

}  // namespace coverset
