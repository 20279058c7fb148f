#pragma once

#include "formats/tables/table.h"
#include "formats/tables/text_window.h"

namespace coverset {

std::unique_ptr<Table> open_csv(const TextFile& file, const std::string& origin,
                                std::span<const std::string> known);

}  // namespace coverset
