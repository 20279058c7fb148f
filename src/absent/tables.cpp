#include "absent/absent.h"
#include "formats/tables/csv_lines.h"
#include "formats/tables/parquet_images.h"
#include "formats/tables/table.h"

namespace coverset {

std::unique_ptr<Table> open_text_table(const std::filesystem::path& path,
                                       std::span<const std::string> /*known*/) {
  return open_parquet(path);
}

std::unique_ptr<Table> open_parquet(const std::filesystem::path& path) {
  lacks("the table " + path.string(), "Arrow and Parquet");
}

CsvLines split_csv(std::string_view /*text*/, const std::string& origin) {
  lacks("the table " + origin, "Arrow and Parquet");
}

std::string read_parquet_image(const std::filesystem::path& path, std::size_t /*frame*/) {
  lacks("the table " + path.string(), "Arrow and Parquet");
}

}  // namespace coverset
