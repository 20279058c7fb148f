#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace coverset {

/// A CSV or TSV file as text cells, without its blank rows.
class Table {
 public:
  /// Names that a column may go by, as `column_key` gives them, the preferred one first.
  using Names = std::span<const std::string_view>;

  /// The header is the first line with a column named in `anchor`. It also fixes the separator.
  Table(const std::filesystem::path& path, Names anchor);

  /// The header's own spelling of the column.
  std::optional<std::string> find(Names names) const;
  /// Trimmed cells, or none if there is no such column.
  std::vector<std::string> column(Names names) const;
  /// As a spreadsheet shows them.
  const std::vector<std::size_t>& row_numbers() const { return row_numbers_; }

 private:
  std::optional<std::size_t> position(Names names) const;

  std::string origin_;
  std::vector<std::string> header_;
  std::vector<std::vector<std::string>> columns_;
  std::vector<std::size_t> row_numbers_;
};

Table::Names label_column_names();

}  // namespace coverset
