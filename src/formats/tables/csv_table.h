#pragma once

#include <arrow/io/interfaces.h>

#include "formats/tables/table.h"

namespace coverset {

using TextFile = std::shared_ptr<arrow::io::RandomAccessFile>;

std::unique_ptr<Table> open_csv(const TextFile& file, const std::string& origin,
                                std::span<const std::string> known);

}  // namespace coverset
