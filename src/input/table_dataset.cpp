// A table of features, probabilities or logits, as a RowSource.
#include "formats/readers.h"
#include "input/table_rows.h"

namespace coverset {
namespace {

class TableDataset final : public RowSource {
 public:
  TableDataset(std::unique_ptr<Table> table, Schema schema, ColumnRoles roles,
               std::vector<std::size_t> values)
      : table_(std::move(table)),
        schema_(std::move(schema)),
        roles_(std::move(roles)),
        values_(std::move(values)) {}

  const Schema& schema() const override { return schema_; }
  std::size_t size() const override { return table_->size(); }

  Rows read(std::size_t count) override {
    Rows rows = read_rows(*table_, roles_, values_, count);
    rows.first = std::exchange(next_, next_ + rows.size());
    return rows;
  }

 private:
  std::unique_ptr<Table> table_;
  Schema schema_;
  ColumnRoles roles_;
  std::vector<std::size_t> values_;
  std::size_t next_ = 0;
};

}  // namespace

std::unique_ptr<RowSource> read_values(std::unique_ptr<Table> table, Schema schema,
                                       ColumnRoles roles, std::vector<std::size_t> values) {
  return std::make_unique<TableDataset>(std::move(table), std::move(schema), std::move(roles),
                                        std::move(values));
}

}  // namespace coverset
