#include <arrow/array.h>
#include <arrow/chunked_array.h>
#include <arrow/compute/cast.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <utf8.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "formats/tables/list_cell.h"
#include "formats/tables/parquet_bytes.h"
#include "formats/tables/table.h"

namespace coverset {
namespace {

using Array = std::shared_ptr<arrow::Array>;
using Reader = std::unique_ptr<parquet::arrow::ColumnReader>;

constexpr std::size_t batch_rows = 1024;
constexpr std::size_t slab_values = std::size_t{1} << 20;

bool holds_lists(const arrow::DataType& type) {
  return arrow::is_list_like(type.id()) && type.id() != arrow::Type::MAP;
}

bool casts_to_text(const arrow::DataType& type) {
  return !arrow::is_nested(type.id()) && !arrow::is_binary(type.id()) &&
         arrow::compute::CanCast(type, *arrow::utf8());
}

class ParquetTable final : public Table {
 public:
  explicit ParquetTable(const std::filesystem::path& path) : file_(open_parquet_file(path)) {
    origin_ = path.string();
    size_ = static_cast<std::size_t>(file_->parquet_reader()->metadata()->num_rows());

    std::shared_ptr<arrow::Schema> schema;
    check(file_->GetSchema(&schema));
    if (std::cmp_greater(schema->num_fields(), limits::table_columns))
      fail("{}: it exceeds the limit of {} columns", origin_, limits::table_columns);
    auto features = hub_features(*file_->parquet_reader()->metadata(), origin_);
    for (const auto& field : schema->fields())
      columns_.push_back({std::string(trimmed(field->name()))});
    for (std::size_t c = 0; const auto& field : schema->fields())
      describe(c++, *field->type(), features[field->name()]);
  }

 private:
  void check(const arrow::Status& status) const {
    if (!status.ok()) fail("{}: it cannot be read as Parquet ({})", origin_, status.message());
  }

  template <class T>
  T checked(arrow::Result<T> result) const {
    check(result.status());
    return result.MoveValueUnsafe();
  }

  Reader open(std::size_t column) const {
    Reader reader;
    check(file_->GetColumn(static_cast<int>(column), &reader));
    return reader;
  }

  /// Calls visit(array) on the column's next `rows`, a little at a time.
  template <class Visit>
  void for_each_batch(const Reader& reader, std::size_t rows, const Visit& visit) const {
    for (std::size_t done = 0; done < rows; done += batch_rows) {
      const auto wanted = static_cast<std::int64_t>(std::min(batch_rows, rows - done));
      std::shared_ptr<arrow::ChunkedArray> batch;
      check(reader->NextBatch(wanted, &batch));
      if (!batch || batch->length() != wanted)
        fail("{}: it is truncated or damaged, and has fewer rows than it claims", origin_);
      for (const Array& chunk : batch->chunks()) visit(chunk);
    }
  }

  template <class To>
  std::shared_ptr<To> cast(const Array& array, const std::shared_ptr<arrow::DataType>& type) const {
    auto options = arrow::compute::CastOptions::Unsafe();
    options.allow_invalid_utf8 = false;
    return std::static_pointer_cast<To>(checked(arrow::compute::Cast(*array, type, options)));
  }

  /// A missing cell is empty.
  template <class Visit>
  void for_each_text(const Array& array, const Visit& visit) const {
    const auto texts = cast<arrow::StringArray>(array, arrow::utf8());
    for (const auto cell : *texts) visit(cell.value_or(""));
  }

  std::shared_ptr<arrow::LargeListArray> lists_of(const Array& array) const {
    return cast<arrow::LargeListArray>(array, arrow::large_list(arrow::float32()));
  }

  /// `number` is the text of a cell, or of an item in its list.
  std::string name_in(std::string_view number, std::size_t row_number, std::size_t c) const {
    const std::vector<std::string>& classes = columns_[c].classes;
    if (classes.empty() || number.empty()) return std::string(number);
    const double index = CellNumber(number).value;
    if (index == -1) return "";  // Hugging Face's mark for a row with no label.
    if (index < 0 || index >= static_cast<double>(classes.size())) {
      fail("{}, row {}: its `{}` is {}, and the file names only {} classes", origin_, row_number,
           columns_[c].name, number, classes.size());
    }
    return classes[static_cast<std::size_t>(index)];
  }

  void add_findings(const Array& array, std::size_t c, std::size_t first,
                    std::vector<std::string>& out) const {
    const auto lists = cast<arrow::LargeListArray>(array, arrow::large_list(arrow::utf8()));
    for (std::int64_t i = 0; i < lists->length(); ++i) {
      std::vector<std::string> names;
      for_each_text(lists->value_slice(i),
                    [&](auto item) { names.push_back(name_in(item, first + out.size() + 1, c)); });
      out.push_back(lists->IsValid(i) ? findings_cell(names) : "");
    }
  }

  /// The column's next `rows`, of which `first` have been read.
  std::vector<std::string> read_texts(std::size_t c, std::size_t first, std::size_t rows) {
    std::vector<std::string> out;
    out.reserve(rows);
    if (const std::optional<int> leaf = path_leaves_[c]) {
      ByteCells& paths = paths_.try_emplace(c, *file_->parquet_reader(), *leaf).first->second;
      while (out.size() < rows) {
        if (!utf8::is_valid(out.emplace_back(paths.next())))
          fail("{}, row {}: its `{}` is not UTF-8", origin_, first + out.size(), columns_[c].name);
      }
    } else if (columns_[c].holds_images) {
      out.resize(rows);
    } else {
      for_each_batch(reader_of(c), rows, [&](const Array& array) {
        if (!holds_lists(*array->type())) {
          for_each_text(
              array, [&](auto cell) { out.push_back(name_in(cell, first + out.size() + 1, c)); });
        } else if (holds_numbers(*array->type()->field(0)->type(), c)) {
          refuse_numbers_as_text(origin_, first + 1, columns_[c].name);
        } else {
          add_findings(array, c, first, out);
        }
      });
    }
    return out;
  }

  /// As the items of a list.
  bool holds_numbers(const arrow::DataType& item, std::size_t c) const {
    return columns_[c].classes.empty() &&
           (arrow::is_numeric(item.id()) || item.id() == arrow::Type::BOOL);
  }

  void sample_lists(std::size_t c) {
    Column& column = columns_[c];
    for_each_batch(open(c), std::min<std::size_t>(size_, 8), [&](const Array& array) {
      const auto rows = lists_of(array);
      column.list_length = static_cast<std::size_t>(rows->value_length(0));
      for_each_text(checked(rows->Flatten())->Slice(0, 8 * limits::width),
                    [&](auto cell) { column.sample.emplace_back(cell); });
    });
  }

  bool are_distinct(int leaf) const {
    ByteCells names(*file_->parquet_reader(), leaf);
    std::unordered_set<std::size_t> hashes;
    for (std::size_t i = 0; i < std::min(size_, limits::rows); ++i) {
      const std::string_view name = trimmed(names.next());
      if (name.empty() || !hashes.insert(std::hash<std::string_view>()(name)).second) return false;
    }
    return true;
  }

  void describe(std::size_t c, const arrow::DataType& type, const HubFeature& feature) {
    Column& column = columns_[c];
    const auto [images, paths] = file_leaves(*file_, c, feature);
    column.holds_images = images.has_value();
    column.has_distinct_names = images && paths && are_distinct(*paths);
    path_leaves_.push_back(paths);
    const bool lists = holds_lists(type);
    const arrow::DataType& item = lists ? *type.field(0)->type() : type;
    if (arrow::is_integer(item.id())) column.classes = feature.classes;
    if (lists && holds_numbers(item, c)) {
      if (arrow::is_numeric(item.id())) sample_lists(c);
    } else if (images || paths || casts_to_text(item)) {
      for (const std::string& cell : read_texts(c, 0, std::min(size_, sample_rows())))
        column.sample.emplace_back(trimmed(cell));
      readers_.clear();
      paths_.clear();
    }
  }

  /// Copies the numbers to `out`. They are `each` a row, from the row at `first`.
  void copy_numbers(const Array& array, std::size_t column, std::size_t first, std::size_t each,
                    float* out) const {
    const auto numbers = cast<arrow::FloatArray>(array, arrow::float32());
    for (std::int64_t i = 0; i < numbers->length(); ++i) {
      out[i] = numbers->Value(i);
      if (numbers->IsValid(i) && !std::isnan(out[i])) continue;
      fail("{}, row {}: its `{}` is empty or NaN", origin_, first + i / each + 1,
           columns_[column].name);
    }
  }

  const Reader& reader_of(std::size_t column) {
    Reader& reader = readers_[column];
    if (!reader) reader = open(column);
    return reader;
  }

  void read_lists(std::size_t column, Matrix<float>& out) {
    std::size_t row = 0;
    for_each_batch(reader_of(column), out.rows(), [&](const Array& array) {
      const auto lists = lists_of(array);
      for (std::int64_t i = 0; i < lists->length(); ++i) {
        if (lists->IsValid(i) && std::cmp_equal(lists->value_length(i), out.cols())) continue;
        fail("{}, row {}: its `{}` does not have {} numbers, as the first row's has", origin_,
             done_ + row + i + 1, columns_[column].name, out.cols());
      }
      copy_numbers(checked(lists->Flatten()), column, done_ + row, out.cols(), out.row(row).data());
      row += static_cast<std::size_t>(lists->length());
    });
  }

  /// An open column holds a page and a dictionary of up to 1 MB each, which for 512 columns is too
  /// much. So they go to disk one at a time, and come back a slab of rows at a time.
  void read_columns(std::span<const std::size_t> numbers, Matrix<float>& out) {
    if (!by_column_) {
      by_column_.emplace();
      std::vector<float> batch(batch_rows);
      for (const std::size_t column : numbers) {
        std::size_t row = 0;
        for_each_batch(open(column), size_, [&](const Array& array) {
          copy_numbers(array, column, row, 1, batch.data());
          by_column_->append(std::as_bytes(std::span(batch).first(array->length())));
          row += static_cast<std::size_t>(array->length());
        });
      }
    }
    for (std::size_t i = 0; i < out.rows(); ++i, ++in_slab_) {
      if (in_slab_ == slab_.cols()) {
        slab_ = Matrix<float>::uninitialised(
            numbers.size(), std::min(slab_values / numbers.size(), size_ - done_ - i));
        for (std::size_t k = 0; k < numbers.size(); ++k)
          by_column_->read((k * size_ + done_ + i) * sizeof(float),
                           std::as_writable_bytes(slab_.row(k)));
        in_slab_ = 0;
      }
      for (std::size_t k = 0; k < numbers.size(); ++k) out(i, k) = slab_(k, in_slab_);
    }
  }

  void fill(Cells& cells, std::span<const std::size_t> texts,
            std::span<const std::size_t> numbers) override {
    const std::size_t rows = cells.numbers.rows();
    for (std::size_t k = 0; k < texts.size(); ++k) {
      std::vector<std::string>& out = cells.texts[k];
      // One column can have two roles, and has one reader.
      if (const auto first = std::ranges::find(texts, texts[k]); &*first != &texts[k]) {
        out = cells.texts[first - texts.begin()];
        continue;
      }
      if (const Column& column = columns_[texts[k]]; column.sample.empty())
        fail("{}: its `{}` holds neither names nor numbers", origin_, column.name);
      try {
        out = read_texts(texts[k], done_, rows);
      } catch (const parquet::ParquetException& error) {
        check(arrow::Status::IOError(error.what()));
      }
      for (std::size_t i = 0; i < rows; ++i) out[i] = text_cell(out[i], done_ + i + 1, texts[k]);
    }
    if (!numbers.empty()) {
      columns_[numbers[0]].list_length > 0 ? read_lists(numbers[0], cells.numbers)
                                           : read_columns(numbers, cells.numbers);
    }
    for (std::size_t i = 0; i < rows; ++i) cells.row_numbers.push_back(++done_);
  }

  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::map<std::size_t, Reader> readers_;
  std::vector<std::optional<int>> path_leaves_;
  std::map<std::size_t, ByteCells> paths_;
  std::size_t done_ = 0;
  std::optional<Spool> by_column_;
  Matrix<float> slab_;  // Columns x rows.
  std::size_t in_slab_ = 0;
};

}  // namespace

std::unique_ptr<Table> open_parquet(const std::filesystem::path& path) {
  try {
    return std::make_unique<ParquetTable>(path);
  } catch (const parquet::ParquetException& error) {
    fail("{}: it cannot be read as Parquet ({})", path.string(), error.what());
  }
}

}  // namespace coverset
