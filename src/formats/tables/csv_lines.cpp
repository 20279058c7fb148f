#include "formats/tables/csv_lines.h"

#include <utf8.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "formats/tables/csv_header.h"
#include "formats/tables/table.h"

namespace coverset {
namespace {

/// A quoted cell may run over several lines, so the parser gets more until it has a whole row.
CsvLines::Line next_csv_line(std::string_view text, char separator, const std::string& where) {
  for (std::size_t end = 0; end < std::min(text.size(), limits::table_row_bytes);) {
    end = std::min(text.find_first_of("\r\n", end), text.size() - 1);
    end += text.substr(end, 2) == "\r\n" ? 2 : 1;
    CsvLines::Line line{std::string(text.substr(0, end))};
    if (line.text.find_first_not_of(" \t,;|\"\r\n") == std::string::npos) return line;
    arrow::csv::BlockParser parser(csv_options(separator), -1, -1, 1);
    std::uint32_t size = 0;
    if (!parser.Parse(line.text + '\n', &size).ok() || parser.num_rows() == 0) continue;
    line.cells = parsed_cells(parser);
    return line;
  }
  fail("{}: a quote is never closed", where);
}

}  // namespace

CsvLines split_csv(std::string_view text, const std::string& origin) {
  if (!utf8::is_valid(text) || text.find('\0') != std::string_view::npos)
    fail("{}: the text is not UTF-8. Save it as CSV UTF-8", origin);
  const std::size_t mark = utf8::starts_with_bom(text) ? 3 : 0;
  CsvHeader header = find_csv_header(text.substr(mark), header_keys(), origin);
  CsvLines csv{std::string(text.substr(0, mark + header.body_offset)), header.separator,
               std::move(header.names)};
  for (text.remove_prefix(csv.above.size()); !text.empty();) {
    const std::string where = fmt::format("{}, row {}", origin, header.body_row + csv.lines.size());
    const CsvLines::Line& line = csv.lines.emplace_back(next_csv_line(text, csv.separator, where));
    if (!line.cells.empty() && line.cells.size() != csv.names.size())
      fail("{}: it has {} cell(s), and the header has {}", where, line.cells.size(),
           csv.names.size());
    text.remove_prefix(line.text.size());
  }
  return csv;
}

}  // namespace coverset
