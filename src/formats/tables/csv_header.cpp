#include "formats/tables/csv_header.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "formats/tables/table.h"

namespace coverset {
namespace {

constexpr std::size_t most_lines = 100;
constexpr auto separators = std::to_array({',', ';', '\t', '|'});

/// The first row of the text, and how many bytes it takes.
std::pair<std::vector<std::string>, std::size_t> first_row(std::string_view text, char separator) {
  arrow::csv::BlockParser parser(csv_options(separator), -1, -1, 1);
  std::uint32_t size = 0;
  if (!parser.ParseFinal(text, &size).ok() || parser.num_rows() == 0) return {};
  std::vector<std::string> cells = parsed_cells(parser);
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  return {cells, size};
}

/// A line, as one separator would split it.
struct SplitLine {
  std::size_t cells = 0;
  std::size_t filled = 0;
  std::size_t fractions = 0;
  bool known = false;
  std::string shape = {};  ///< For each cell: whether it is a number, has a digit, or neither.
};

struct Line {
  std::size_t offset = 0;
  std::size_t row = 0;
  std::array<SplitLine, separators.size()> readings = {};
};

SplitLine read_line(std::string_view line, char separator, std::span<const std::string> known) {
  SplitLine reading;
  for (const std::string& cell : first_row(line, separator).first) {
    const CellNumber number(cell);
    ++reading.cells;
    reading.shape += number.valid                                     ? 'n'
                     : cell.find_first_of("0123456789") < cell.size() ? 'd'
                                                                      : 't';
    reading.filled += cell.empty() ? 0 : 1;
    reading.fractions += number.valid && number.value != std::floor(number.value) ? 1 : 0;
    if (!number.valid && std::ranges::find(known, column_key(cell)) != known.end())
      reading.known = true;
  }
  return reading;
}

std::vector<Line> first_lines(std::string_view text, std::span<const std::string> known,
                              const std::string& origin) {
  std::vector<Line> lines;
  for (Line line{.row = 1}; line.offset < text.size() && lines.size() < most_lines; ++line.row) {
    const std::size_t end = std::min(text.find_first_of("\r\n", line.offset), text.size());
    const std::string_view content = text.substr(line.offset, end - line.offset);
    if (content.find_first_not_of(" ,;\t|\"") != std::string_view::npos) {
      for (std::size_t s = 0; s < separators.size(); ++s) {
        // Decimal commas can double the count.
        if (std::cmp_greater(std::ranges::count(content, separators[s]), 2 * limits::table_columns))
          fail("{}: it exceeds the limit of {} columns", origin, limits::table_columns);
        line.readings[s] = read_line(content, separators[s], known);
      }
      lines.push_back(line);
    }
    line.offset = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return lines;
}

/// A title is shorter than the rows below it or, from a spreadsheet, padded with empty cells.
bool is_as_wide_as_the_rest(std::span<const Line> from_here, std::size_t s) {
  std::map<std::size_t, std::size_t> lines_by_cells;
  std::size_t most_filled = 0;
  for (const Line& line : from_here) {
    ++lines_by_cells[line.readings[s].cells];
    most_filled = std::max(most_filled, line.readings[s].filled);
  }
  const SplitLine& own = from_here[0].readings[s];
  return 2 * lines_by_cells[own.cells] > from_here.size() && 2 * own.filled > most_filled;
}

/// Whether any separator splits most of the lines.
bool has_several_columns(std::span<const Line> lines) {
  const auto split = std::ranges::count_if(lines, [](const Line& line) {
    return std::ranges::max(line.readings, {}, &SplitLine::cells).cells > 1;
  });
  return 2 * split > std::ssize(lines);
}

}  // namespace

arrow::csv::ParseOptions csv_options(char separator) {
  auto options = arrow::csv::ParseOptions::Defaults();
  options.delimiter = separator;
  options.ignore_empty_lines = false;  // They count in row numbers.
  return options;
}

std::vector<std::string> parsed_cells(const arrow::csv::BlockParser& parser) {
  std::vector<std::string> cells;
  std::ignore = parser.VisitLastRow([&](const std::uint8_t* data, std::uint32_t length, bool) {
    cells.emplace_back(reinterpret_cast<const char*>(data), length);
    return arrow::Status::OK();
  });
  return cells;
}

CsvHeader find_csv_header(std::string_view start, std::span<const std::string> known,
                          const std::string& origin) {
  const std::vector<Line> lines = first_lines(start, known, origin);
  if (lines.empty()) fail("{}: it is empty", origin);
  const bool several = has_several_columns(lines);
  const Line* best = lines.data();
  std::size_t separator = 0;
  int best_rank = -1;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto& readings = lines[i].readings;
    const auto s = static_cast<std::size_t>(
        std::ranges::max_element(readings, {},
                                 [](const SplitLine& x) { return std::pair(x.known, x.cells); }) -
        readings.begin());
    const bool fits = (readings[s].cells > 1) == several &&
                      is_as_wide_as_the_rest(std::span(lines).subspan(i), s);
    // Below a line that fits, a cell such as DX in a line like the next one is only data.
    const bool is_data =
        best_rank > 0 &&
        readings[s].shape == lines[i + 1 < lines.size() ? i + 1 : i - 1].readings[s].shape;
    const int rank = (readings[s].known && !is_data ? 2 : 0) + (fits ? 1 : 0);
    if (rank <= best_rank) continue;
    best_rank = rank;
    best = &lines[i];
    separator = s;
  }
  if (const SplitLine& reading = best->readings[separator];
      2 * reading.fractions > reading.cells && several) {
    fail("{}, row {}: it holds numbers where the columns' names should be. Add a header row",
         origin, best->row);
  }
  auto [names, size] = first_row(start.substr(best->offset), separators[separator]);
  if (names.size() > limits::table_columns)
    fail("{}: it exceeds the limit of {} columns", origin, limits::table_columns);
  return {std::move(names), separators[separator], best->offset + size, best->row + 1};
}

}  // namespace coverset
