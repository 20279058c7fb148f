// A bare .npy of features, probabilities or logits, as a RowSource.
#include <algorithm>

#include "arrays/npy_reader.h"
#include "formats/bare_numbers.h"
#include "formats/readers.h"
#include "input/column_roles.h"

namespace coverset {
namespace {

class NpyDataset final : public RowSource {
 public:
  NpyDataset(const std::filesystem::path& path, const ReadOptions& options)
      : values_(ArrayReader::open(path)),
        schema_{.origin = path.string(),
                .width = width_of(values_),
                .merge_labels = options.merge_labels} {
    refuse_columns(options, schema_.origin);
    Matrix<float> sample(std::min<std::size_t>(size(), 16), schema_.width);
    ArrayReader::open(path).read_numbers(sample.flat());
    schema_.content = guess_content(sample, options, schema_);
  }

  const Schema& schema() const override { return schema_; }
  std::size_t size() const override { return values_.header().shape[0]; }

  Rows read(std::size_t count) override {
    count = std::min(count, size() - next_);
    Rows rows{.values = Matrix<float>::uninitialised(count, schema_.width), .first = next_};
    values_.read_numbers(rows.values.flat());
    next_ += count;
    return rows;
  }

 private:
  ArrayReader values_;
  Schema schema_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> open_npy(const std::filesystem::path& path, const ReadOptions& options) {
  return std::make_unique<NpyDataset>(path, options);
}

}  // namespace coverset
