#pragma once

#include "base/parts.h"
#include "formats/tables/csv_lines.h"
#include "formats/tables/parquet_images.h"
#include "formats/tables/table.h"

namespace coverset {

struct TableEntries {
  static constexpr Entrance entrance{parts::tables, "coverset_tables"};
  COVERSET_ENTRY(open_text_table);
  COVERSET_ENTRY(open_parquet);
  COVERSET_ENTRY(read_parquet_image);
  COVERSET_ENTRY(split_csv);
};

}  // namespace coverset
