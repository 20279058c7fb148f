#include "formats/table.h"

#include <arrow/array/array_binary.h>
#include <arrow/chunked_array.h>
#include <arrow/csv/reader.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <utf8.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "coverset/limits.h"
#include "data/classes.h"
#include "data/fail.h"
#include "data/files.h"
#include "data/text.h"

namespace coverset {
namespace {

constexpr std::size_t most_title_rows = 100;
constexpr std::size_t most_columns = 10'000;

struct Header {
  std::size_t offset = 0;
  std::size_t row = 1;
  char separator = ',';
  std::size_t columns = 0;  // At most: a quoted name may hold the separator.
};

std::string read_utf8(const std::filesystem::path& path) {
  check_readable(path);
  const std::size_t size = std::filesystem::file_size(path);
  if (size > limits::table_bytes) {
    fail("{}: its {} bytes pass the limit of {}", path.string(), size, limits::table_bytes);
  }
  std::string text(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    fail("{}: it cannot be read", path.string());
  }
  if (const std::size_t bad = std::min(utf8::find_invalid(text), text.find('\0')); bad < size) {
    fail("{}, row {}: the text is not UTF-8. Save it as CSV UTF-8", path.string(),
         1 + std::count(text.data(), text.data() + bad, '\n'));
  }
  if (utf8::starts_with_bom(text)) text.erase(0, 3);
  return text;
}

/// How many cells the line has, or 0 if none is named in `anchor`.
std::size_t header_cells(std::string_view line, char separator, Table::Names anchor) {
  std::size_t cells = 0;
  bool anchored = false;
  for (std::size_t begin = 0, end = 0; begin <= line.size(); begin = end + 1, ++cells) {
    end = std::min(line.find(separator, begin), line.size());
    std::string key = column_key(line.substr(begin, end - begin));
    std::erase(key, '"');
    anchored = anchored || std::ranges::find(anchor, key) != anchor.end();
  }
  return anchored ? cells : 0;
}

Header find_header(std::string_view text, Table::Names anchor, const std::string& origin) {
  for (Header header; header.offset < text.size() && header.row <= most_title_rows; ++header.row) {
    const std::size_t end = std::min(text.find_first_of("\r\n", header.offset), text.size());
    for (const char separator : {',', ';', '\t', '|'}) {
      const auto line = text.substr(header.offset, end - header.offset);
      if (const std::size_t cells = header_cells(line, separator, anchor); cells > header.columns) {
        header.columns = cells;
        header.separator = separator;
      }
    }
    if (header.columns > most_columns)
      fail("{}: it passes the limit of {} columns", origin, most_columns);
    if (header.columns > 0) return header;
    header.offset = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  fail("{}: it has no header row with a `{}` column", origin, anchor[0]);
}

/// Every row from the header on, as text. Blank rows of the wrong length go to `skipped`.
std::shared_ptr<arrow::Table> parse(std::string_view text, const Header& header,
                                    const std::string& origin, std::set<std::size_t>& skipped) {
  auto reading = arrow::csv::ReadOptions::Defaults();
  reading.use_threads = false;  // With threads, Arrow does not know a row's number.
  reading.autogenerate_column_names = true;
  auto converting = arrow::csv::ConvertOptions::Defaults();
  for (std::size_t c = 0; c < header.columns; ++c) {
    converting.column_types[fmt::format("f{}", c)] = arrow::utf8();
  }
  auto parsing = arrow::csv::ParseOptions::Defaults();
  parsing.delimiter = header.separator;
  parsing.newlines_in_values = true;
  parsing.ignore_empty_lines = false;
  std::string fault;
  parsing.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    const std::size_t number = header.row + static_cast<std::size_t>(row.number) - 1;
    if (row.text.find_first_not_of(" \t,;") == std::string_view::npos) {
      skipped.insert(number);
      return arrow::csv::InvalidRowResult::Skip;
    }
    fault = fmt::format(
        "{}, row {}: it has {} cell(s), and the header has {}. Quote any cell that "
        "holds a {:?}",
        origin, number, row.actual_columns, row.expected_columns, header.separator);
    return arrow::csv::InvalidRowResult::Error;
  };
  const auto input = std::make_shared<arrow::io::BufferReader>(
      std::make_shared<arrow::Buffer>(text.substr(header.offset)));
  auto reader = arrow::csv::TableReader::Make(arrow::io::default_io_context(), input, reading,
                                              parsing, converting);
  auto table = reader.ok() ? (*reader)->Read() : reader.status();
  if (!fault.empty()) throw InputError(fault);
  if (!table.ok()) fail("{}: {}", origin, table.status().message());
  return *table;
}

std::vector<std::string> cells_of(const arrow::ChunkedArray& column) {
  std::vector<std::string> cells;
  for (const auto& chunk : column.chunks()) {
    const auto& texts = dynamic_cast<const arrow::StringArray&>(*chunk);
    for (std::int64_t i = 0; i < texts.length(); ++i) cells.emplace_back(trimmed(texts.GetView(i)));
  }
  return cells;
}

}  // namespace

Table::Table(const std::filesystem::path& path, Names anchor) : origin_(path.string()) {
  // Only a quote that is never closed can swallow the blank row added here.
  const std::string text = read_utf8(path) + "\n\n\n";
  const Header header = find_header(text, anchor, origin_);
  std::set<std::size_t> skipped;
  const auto table = parse(text, header, origin_, skipped);
  std::vector<std::vector<std::string>> cells;
  for (const auto& column : table->columns()) {
    cells.push_back(cells_of(*column));
    header_.push_back(cells.back()[0]);
  }

  columns_.resize(cells.size());
  std::size_t number = header.row;
  bool blank = false;
  for (std::size_t i = 1; i < cells[0].size(); ++i) {
    for (++number; skipped.contains(number);) ++number;
    blank = std::ranges::all_of(cells, [&](const auto& column) { return column[i].empty(); });
    if (blank) continue;
    row_numbers_.push_back(number);
    for (std::size_t c = 0; c < cells.size(); ++c) columns_[c].push_back(std::move(cells[c][i]));
  }
  if (!blank) fail("{}, row {}: a quote is never closed", origin_, number);
  if (row_numbers_.empty()) fail("{}: it has no rows below its header", origin_);
}

std::optional<std::size_t> Table::position(Names names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(header_, name, column_key);
    if (found == header_.end()) continue;
    if (std::ranges::count(header_, name, column_key) > 1) {
      fail("{}: two columns are named `{}`", origin_, *found);
    }
    return found - header_.begin();
  }
  return std::nullopt;
}

std::optional<std::string> Table::find(Names names) const {
  const auto at = position(names);
  return at ? std::optional(header_[*at]) : std::nullopt;
}

std::vector<std::string> Table::column(Names names) const {
  const auto at = position(names);
  if (!at) return {};
  for (std::size_t i = 0; i < row_numbers_.size(); ++i) {
    if (columns_[*at][i].find_first_of("\r\n") == std::string::npos) continue;
    fail("{}, row {}: its `{}` runs over several lines; is a quote misplaced?", origin_,
         row_numbers_[i], header_[*at]);
  }
  return columns_[*at];
}

Table::Names label_column_names() {
  static constexpr auto names = std::to_array<std::string_view>({"label", "labels", "class"});
  return names;
}

}  // namespace coverset
