#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "coverset/dataset.h"
#include "formats/tables/csv_lines.h"

namespace coverset {

/// Columns of one length, as a new CSV file.
void write_csv(const std::filesystem::path& path, std::span<const NamedColumn> columns);

/// A table that people fill in. Whatever is not changed keeps its bytes, its separator and titles.
class EditableCsv {
 public:
  /// Throws InputError unless it is a plain text table.
  explicit EditableCsv(std::filesystem::path path);

  /// Reads it again if someone else has changed it, and says whether they had.
  bool refresh();

  /// Without the blank ones.
  std::size_t rows() const { return filled_.size(); }
  const std::vector<std::string>& names() const { return csv_.names; }
  /// The first of `keys`, as `column_key` gives them, that it has.
  std::optional<std::size_t> find(std::span<const std::string> keys) const;
  std::optional<std::size_t> find(std::string_view name) const;
  /// As a table's reader would give it.
  std::string cell(std::size_t row, std::size_t column) const;

  void set(std::size_t row, std::size_t column, std::string_view text);
  std::size_t add_column(const std::string& name);
  /// Each column goes under its name, which is added if need be. Others stay empty.
  void append(std::span<const NamedColumn> columns);

  /// In one step, with the file's permissions. If that fails, or someone else has changed the file
  /// since it was read, it throws and forgets the changes.
  void save();

 private:
  std::string read() const;
  void parse(std::string text);
  std::string joined(std::span<const std::string> cells) const;

  std::filesystem::path path_;
  std::string saved_;
  CsvLines csv_;
  std::vector<std::size_t> filled_;
};

}  // namespace coverset
