#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/formats.h"
#include "formats/tables/table.h"

namespace coverset {

/// The named columns of an array, which must outlive it: its index, its texts, then its numbers.
class MemoryTable final : public Table {
 public:
  explicit MemoryTable(const Array& array) : MemoryTable(array.origin, array.texts) {
    if (array.index) add(*array.index).is_index = true;
    numbers_ = array.values;
    if (texts_.empty()) size_ = numbers_.rows;
    if (!array.names.empty() && (array.names.size() != numbers_.cols || numbers_.rows != size_))
      fail("{}: its numbers do not have a name for each column and a row for each row", origin_);
    is_matrix = array.texts.empty();
    // Enough to tell what a column holds, since one row is often all that is asked for.
    const std::size_t rows = std::min<std::size_t>(size_, array.names.size() > 64 ? 4 : 64);
    for (std::size_t k = 0; k < array.names.size(); ++k) {
      Column& column = columns_.emplace_back(Column{std::string(trimmed(array.names[k]))});
      for (std::size_t i = 0; i < rows; ++i) column.sample.push_back(cell(i, texts_.size() + k));
    }
  }

  MemoryTable(const std::string& origin, std::span<const NamedColumn> columns) {
    origin_ = origin;
    in_memory = true;
    for (const NamedColumn& column : columns) add(column);
  }

 private:
  Column& add(const NamedColumn& column) {
    if (!texts_.empty() && column.cells.size() != size_)
      fail("{}: it has {} rows, and its `{}` has {}", origin_, size_, column.name,
           column.cells.size());
    size_ = column.cells.size();
    texts_.push_back(&column.cells);
    const auto first = std::span(column.cells).first(std::min<std::size_t>(size_, 64));
    return columns_.emplace_back(
        Column{std::string(trimmed(column.name)), {first.begin(), first.end()}});
  }

  std::string cell(std::size_t row, std::size_t column) const {
    if (column < texts_.size()) return std::string(trimmed((*texts_[column])[row]));
    const float number = numbers_.row(row)[column - texts_.size()];
    return std::isnan(number) ? "" : fmt::to_string(number);
  }

  void fill(Cells& cells, std::span<const std::size_t> texts,
            std::span<const std::size_t> numbers) override {
    for (std::size_t i = 0; i < cells.numbers.rows(); ++i, ++done_) {
      for (std::size_t k = 0; k < texts.size(); ++k)
        cells.texts[k].push_back(cell(done_, texts[k]));
      for (std::size_t k = 0; k < numbers.size(); ++k)
        cells.numbers(i, k) = numbers[k] < texts_.size()
                                  ? parsed(numbers[k])
                                  : numbers_.row(done_)[numbers[k] - texts_.size()];
    }
  }

  float parsed(std::size_t column) const {
    const CellNumber number(cell(done_, column));
    if (!number.valid)
      fail("{}, row {} (counting from 0): its `{}` is {:?}, which is not a number", origin_, done_,
           columns_[column].name, cell(done_, column));
    return static_cast<float>(number.value);
  }

  std::vector<const std::vector<std::string>*> texts_;
  MatrixView<float> numbers_;
  std::size_t done_ = 0;
};

}  // namespace coverset
