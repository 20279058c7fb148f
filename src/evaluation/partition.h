#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "evaluation/cases.h"

namespace coverset {

/// Rows in named parts, none of which is empty.
struct Partition {
  std::vector<std::string> names;
  RowNumbers part_of_row;

  /// The rows of each part, in the order of `rows`.
  std::vector<RowNumbers> divide(std::span<const std::uint32_t> rows) const;
};

/// Takes a column's cells, and divides the rows by them. Values that differ only in letter case are
/// one, and so are all the ways to say that a value is missing.
class ColumnValues {
 public:
  static constexpr std::string_view missing = "(missing)";

  /// For the rows' sources, which are always names, however many.
  ColumnValues() = default;
  /// For one of `by`. Many numbers are put in bands, and many names are refused. The schema must
  /// outlive it.
  ColumnValues(const Schema& schema, std::string column);

  /// Its cells among the rows' columns. Throws InputError if it is not one of them.
  const std::vector<std::string>& cells_in(const Rows& rows) const;
  void add(const std::string& cell);
  Partition finish() const;

 private:
  [[noreturn]] void refuse(std::string_view cause) const;
  /// The number in a cell, or a value that no number has for a cell that stands for none.
  std::optional<float> number_in(const std::string& cell) const;
  /// Nothing unless it may be banded, and holds only numbers.
  std::optional<std::vector<float>> numbers_so_far() const;
  Partition by_name() const;

  const Schema* schema_ = nullptr;
  std::string column_;
  std::unordered_map<std::string, std::uint32_t> codes_;
  std::vector<std::string> cells_;  ///< By their codes.
  RowNumbers code_of_row_;
  std::optional<std::vector<float>> numbers_;  ///< In place of those, once they are too many.
};

/// Throws what an evaluation of these rows would for those columns, before any is encoded.
void check_subgroups(const Schema& schema, const Rows& rows, std::span<const std::string> by);

}  // namespace coverset
