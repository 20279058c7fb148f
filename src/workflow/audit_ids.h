#pragma once

#include <fmt/format.h>

#include "coverset/monitoring.h"

namespace coverset::workflow {

/// What an audit calls a case whose id stands for several images in the log.
inline std::string id_with_row(const LoggedRow& row) {
  return fmt::format("{} (answer {})", row.id, row.moment.row + 1);
}

}  // namespace coverset::workflow
