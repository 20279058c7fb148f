#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coverset {

/// A CSV file, cut into rows that keep their bytes.
struct CsvLines {
  struct Line {
    std::string text;                     ///< With its end of line.
    std::vector<std::string> cells = {};  ///< Unquoted and not trimmed. None if it is blank.
  };

  std::string above;  ///< Any titles, and the header.
  char separator = ',';
  std::vector<std::string> names = {};
  std::vector<Line> lines = {};
};

/// It finds the header as `open_table` does. Throws InputError for a row of another width.
CsvLines split_csv(std::string_view text, const std::string& origin);

}  // namespace coverset
