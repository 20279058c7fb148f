#pragma once

#include <memory>

#include "coverset/dataset.h"

namespace coverset {

/// Another source's rows, with something done to each batch.
class ChangedRows : public RowSource {
 public:
  explicit ChangedRows(std::unique_ptr<RowSource> source)
      : schema_(source->schema()), source_(std::move(source)), warned_(schema_.warnings.size()) {}

  const Schema& schema() const final { return schema_; }
  /// With any rows that `change` will leave out.
  std::size_t size() const final { return source_->size(); }
  Augmented read_augmented() final { return source_->read_augmented(); }

  Rows read(std::size_t count) final {
    for (;;) {
      Rows rows = source_->read(count);
      const std::vector<std::string>& warnings = source_->schema().warnings;
      while (warned_ < warnings.size()) schema_.warnings.push_back(warnings[warned_++]);
      if (rows.size() == 0) return rows;
      change(rows);
      if (rows.size() > 0) return rows;
    }
  }

 protected:
  virtual void change(Rows& rows) = 0;

  Schema schema_;

 private:
  std::unique_ptr<RowSource> source_;
  std::size_t warned_;
};

}  // namespace coverset
