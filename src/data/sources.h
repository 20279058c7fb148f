#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "coverset/dataset.h"

namespace coverset {

/// The sites or scanners that some rows name, whatever their letter case.
struct Sources {
  Sources() = default;
  /// Throws InputError for a row that names none.
  Sources(const Schema& schema, const Rows& rows);

  std::vector<std::string> names;  ///< Sorted.
  std::vector<std::int32_t> of_row;
};

bool names_a_source(const Rows& rows);

}  // namespace coverset
