#pragma once

#include <parquet/arrow/reader.h>
#include <parquet/column_reader.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/tables/hub_features.h"

// Columns of whole files. Arrow's reader would hold a batch of them, even to give only their names.
// All of these may throw parquet::ParquetException.
namespace coverset {

std::unique_ptr<parquet::arrow::FileReader> open_parquet_file(const std::string& path);

/// The cells of one of the file's own columns, of bytes or text. It holds a page at a time.
class ByteCells {
 public:
  ByteCells(parquet::ParquetFileReader& file, int leaf, int first_group = 0)
      : file_(file), leaf_(leaf), next_group_(first_group) {}

  /// Empty for a missing cell. It lasts until the next call.
  std::string_view next();

 private:
  parquet::ParquetFileReader& file_;
  int leaf_;
  int next_group_;
  std::shared_ptr<parquet::ByteArrayReader> group_;
};

/// Where a struct {bytes, path} or a column of bytes keeps its parts.
struct FileLeaves {
  std::optional<int> images;  ///< Only if it has some bytes, and they are image files.
  std::optional<int> paths;   ///< Only if it has images, or no bytes at all.
};

FileLeaves file_leaves(const parquet::arrow::FileReader& file, std::size_t column,
                       const HubFeature& feature);

}  // namespace coverset
