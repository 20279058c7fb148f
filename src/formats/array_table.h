#pragma once

#include <functional>

#include "arrays/npy_reader.h"
#include "formats/tables/table.h"

namespace coverset {

/// Arrays with an entry for each row, as the columns of a table.
class ArrayTable final : public Table {
 public:
  using Opener = std::function<ArrayReader(const std::string& name)>;

  ArrayTable(std::string origin, std::size_t rows, std::vector<Column> columns, Opener open);

  bool has_cells(std::size_t column) const override;
  void prepare(std::span<const std::size_t> used, std::optional<std::size_t> label,
               std::span<const std::string> findings, Schema& schema) override;

  bool labels_are_positions = true;  ///< If they are numbers, and the schema has classes.
  std::vector<std::string> spare;    ///< Arrays that need no warning if they are not used.

 private:
  void fill(Cells& cells, std::span<const std::size_t> texts,
            std::span<const std::size_t> numbers) override;
  std::vector<std::string> read_labels(ArrayReader& array, std::size_t count) const;

  Opener open_;
  std::vector<ArrayReader> readers_;
  std::optional<std::size_t> label_;
  std::vector<std::string> classes_;  // That positions, or the columns of a matrix, stand for.
};

/// An .npy of labels.
std::unique_ptr<Table> open_label_array(const std::filesystem::path& path);

}  // namespace coverset
