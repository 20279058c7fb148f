#pragma once

#include <arrow/csv/parser.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace coverset {

struct CsvHeader {
  std::vector<std::string> names;
  char separator = ',';
  std::size_t body_offset = 0;  ///< Where the line below it starts.
  std::size_t body_row = 0;     ///< That line's number, from 1.
};

arrow::csv::ParseOptions csv_options(char separator);

/// Of the last row that it parsed: unquoted, and not trimmed.
std::vector<std::string> parsed_cells(const arrow::csv::BlockParser& parser);

/// Finds the header among the first lines of `start`, below any titles, and with it the separator.
CsvHeader find_csv_header(std::string_view start, std::span<const std::string> known,
                          const std::string& origin);

}  // namespace coverset
