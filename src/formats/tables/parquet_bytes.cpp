#include "formats/tables/parquet_bytes.h"

#include <arrow/memory_pool.h>
#include <arrow/type.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <array>

namespace coverset {
namespace {

bool starts_as_image(std::string_view bytes) {
  using namespace std::string_view_literals;
  constexpr auto marks =
      std::to_array<std::pair<std::size_t, std::string_view>>({{0, "\xFF\xD8\xFF"},
                                                               {0, "\x89PNG"},
                                                               {0, "II*\0"sv},
                                                               {0, "MM\0*"sv},
                                                               {0, "II+\0"sv},
                                                               {0, "MM\0+"sv},
                                                               {8, "WEBP"},
                                                               {128, "DICM"}});
  const auto has = [&](std::size_t at, std::string_view mark) {
    return bytes.size() > at && bytes.substr(at).starts_with(mark);
  };
  // Two letters alone could be chance, or an id.
  return (has(0, "BM") && has(6, "\0\0\0\0"sv)) ||
         std::ranges::any_of(marks, [&](const auto& mark) { return has(mark.first, mark.second); });
}

}  // namespace

std::unique_ptr<parquet::arrow::FileReader> open_parquet_file(const std::string& path) {
  arrow::MemoryPool* const pool = arrow::system_memory_pool();
  parquet::ReaderProperties properties(pool);
  properties.enable_buffered_stream();  // Otherwise a column of a row group is read whole.
  parquet::ArrowReaderProperties arrow_properties;
  arrow_properties.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  if (const arrow::Status status = builder.OpenFile(path, false, properties); !status.ok())
    throw parquet::ParquetException(status.message());
  auto file = builder.memory_pool(pool)->properties(arrow_properties)->Build();
  if (!file.ok()) throw parquet::ParquetException(file.status().message());
  return file.MoveValueUnsafe();
}

std::string_view ByteCells::next() {
  while (!group_ || !group_->HasNext()) {
    if (next_group_ >= file_.metadata()->num_row_groups())
      throw parquet::ParquetException("it has fewer rows than it claims");
    group_ = std::static_pointer_cast<parquet::ByteArrayReader>(
        file_.RowGroup(next_group_++)->Column(leaf_));
  }
  std::int16_t level = 0;
  parquet::ByteArray cell;
  std::int64_t values = 0;
  group_->ReadBatch(1, &level, nullptr, &cell, &values);
  return values == 0 ? "" : std::string_view(reinterpret_cast<const char*>(cell.ptr), cell.len);
}

FileLeaves file_leaves(const parquet::arrow::FileReader& file, std::size_t column,
                       const HubFeature& feature) {
  using parquet::arrow::SchemaField;
  const SchemaField& whole = file.manifest().schema_fields.at(column);
  const auto metadata = file.parquet_reader()->metadata();
  const auto leaf_of = [&](const SchemaField& part, bool of_text) -> std::optional<int> {
    if (!part.is_leaf()) return std::nullopt;
    const parquet::ColumnDescriptor& leaf = *metadata->schema()->Column(part.column_index);
    if (leaf.physical_type() != parquet::Type::BYTE_ARRAY || leaf.max_repetition_level() > 0 ||
        leaf.logical_type()->is_string() != of_text)
      return std::nullopt;
    return part.column_index;
  };
  std::optional<int> bytes = leaf_of(whole, false);
  std::optional<int> paths;
  for (const SchemaField& part : whole.children) {
    if (part.field->name() == "bytes") bytes = leaf_of(part, false);
    if (part.field->name() == "path") paths = leaf_of(part, true);
  }
  if (!bytes) return {.images = {}, .paths = paths};
  // Several, so that one damaged file does not hide the column.
  constexpr int most_tries = 8;
  int tries = 0;
  ByteCells cells(*file.parquet_reader(), *bytes);
  for (std::int64_t row = 0; row < metadata->num_rows() && tries < most_tries; ++row) {
    const std::string_view cell = cells.next();
    if (cell.empty()) continue;
    if (feature.is_image || starts_as_image(cell)) return {bytes, paths};
    ++tries;
  }
  return {.images = {}, .paths = tries == 0 ? paths : std::nullopt};
}

}  // namespace coverset
