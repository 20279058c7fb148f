#pragma once

#include "formats/tables/table.h"
#include "formats/tables/text_window.h"

namespace coverset {

/// An object on each line. Its columns are the keys of all the lines.
std::unique_ptr<Table> open_json_lines(const TextFile& file, const std::string& origin);

}  // namespace coverset
