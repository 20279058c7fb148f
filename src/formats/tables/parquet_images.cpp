#include "formats/tables/parquet_images.h"

#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <thread>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/files.h"
#include "coverset/limits.h"
#include "formats/tables/parquet_bytes.h"

namespace coverset {
namespace {

/// Parquet gives a row only after the others of its page, so each row group is unpacked once.
class ImageColumn {
 public:
  using Key = std::tuple<std::filesystem::path, std::filesystem::file_time_type, std::size_t>;

  explicit ImageColumn(Key key)
      : key_(std::move(key)), file_(open_parquet_file(std::get<0>(key_))) {
    const auto metadata = file_->parquet_reader()->metadata();
    auto features = hub_features(*metadata, std::get<0>(key_));
    std::vector<int> leaves;
    for (std::size_t c = 0; const auto& column : file_->manifest().schema_fields) {
      if (const auto leaf = file_leaves(*file_, c++, features[column.field->name()]).images)
        leaves.push_back(*leaf);
    }
    if (std::get<2>(key_) >= leaves.size()) fail("it has no column of images");
    leaf_ = leaves[std::get<2>(key_)];
    for (int group = 0; group < metadata->num_row_groups(); ++group)
      first_rows_.push_back(first_rows_.back() + metadata->RowGroup(group)->num_rows());
    offsets_.resize(first_rows_.size() - 1);
  }

  const Key& key() const { return key_; }

  std::string read(std::size_t row) {
    if (row >= first_rows_.back()) fail("it has only {} rows", first_rows_.back());
    const std::size_t group = std::ranges::upper_bound(first_rows_, row) - first_rows_.begin() - 1;
    const std::scoped_lock lock(mutex_);
    if (offsets_[group].empty()) offsets_[group] = unpack(group);
    const auto ends = std::span(offsets_[group]).subspan(row - first_rows_[group], 2);
    if (ends[0] == ends[1]) fail("its cell holds no image, though others in its column do");
    std::string bytes(ends[1] - ends[0], '\0');
    unpacked_.read(ends[0], std::as_writable_bytes(std::span(bytes)));
    return bytes;
  }

 private:
  std::vector<std::size_t> unpack(std::size_t group) {
    ByteCells cells(*file_->parquet_reader(), leaf_, static_cast<int>(group));
    std::vector<std::size_t> offsets{unpacked_.size()};
    for (std::size_t row = first_rows_[group]; row < first_rows_[group + 1]; ++row) {
      checkpoint();
      unpacked_.append(cells.next());
      offsets.push_back(unpacked_.size());
    }
    return offsets;
  }

  Key key_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  int leaf_ = 0;
  std::vector<std::size_t> first_rows_{0};  // Of each row group, and then the number of rows.
  std::mutex mutex_;
  std::vector<std::vector<std::size_t>> offsets_;  // By row group, once it is unpacked.
  Spool unpacked_;
};

/// Each thread may be in another shard of a data set, so that many stay open.
std::shared_ptr<ImageColumn> recent_column(const ImageColumn::Key& key) {
  static const std::size_t most = std::thread::hardware_concurrency() + 1;
  static std::mutex mutex;
  static std::list<std::shared_ptr<ImageColumn>> recent;
  const std::scoped_lock lock(mutex);
  if (const auto found = std::ranges::find(recent, key, &ImageColumn::key); found != recent.end()) {
    recent.splice(recent.begin(), recent, found);
  } else {
    recent.push_front(std::make_shared<ImageColumn>(key));
    if (recent.size() > most) recent.pop_back();
  }
  return recent.front();
}

}  // namespace

std::string read_parquet_image(const std::filesystem::path& path, std::size_t frame) {
  try {
    return recent_column({std::filesystem::absolute(path), std::filesystem::last_write_time(path),
                          frame / limits::rows})
        ->read(frame % limits::rows);
  } catch (const parquet::ParquetException& error) {
    fail("it cannot be read as Parquet ({})", error.what());
  }
}

}  // namespace coverset
