#include "formats/tables/workbook.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "formats/tables/formula_error.h"
#include "formats/tables/sheets.h"

namespace coverset {
namespace {

using Row = std::vector<std::string>;

/// A sheet of 768 features and 5,000 rows takes about 850 MB.
constexpr double most_bytes = 1e9;

bool has_known_name(const Sheet& sheet, std::span<const std::string> known) {
  constexpr std::size_t header_rows = 100;
  return std::ranges::any_of(
      std::span(sheet.rows).first(std::min(sheet.rows.size(), header_rows)), [&](const Row& row) {
        return std::ranges::find_first_of(row, known, {}, column_key) != row.end();
      });
}

std::string names_of_sheets(std::span<const Sheet> sheets) {
  std::vector<std::string> names;
  for (const Sheet& sheet : sheets) names.push_back(fmt::format("{:?}", sheet.name));
  return listed(names);
}

/// Those with any cell. One stray cell would otherwise pad every row to thousands.
std::vector<std::size_t> used_columns(const Sheet& sheet) {
  std::vector<bool> used;
  for (const Row& row : sheet.rows) {
    used.resize(std::max(used.size(), row.size()));
    for (std::size_t c = 0; c < row.size(); ++c) used[c] = used[c] || !row[c].empty();
  }
  std::vector<std::size_t> columns = every_index(used.size());
  std::erase_if(columns, [&](std::size_t c) { return !used[c]; });
  return columns;
}

void write_sheet(const Sheet& sheet, WorkbookZip& package, Spool& csv) {
  const std::vector<std::size_t> columns = used_columns(sheet);
  std::string line;
  for (const Row& row : sheet.rows) {
    if (row.empty()) {
      csv.append(" \n");  // Arrow would fill an empty line with a cell for each column.
      continue;
    }
    line.clear();
    for (const std::size_t c : columns) {
      line += line.empty() ? "\"" : ",\"";
      for (const char letter : c < row.size() ? std::string_view(row[c]) : "") {
        if (letter == '"') line += letter;
        line += letter == '\n' || letter == '\r' ? ' ' : letter;
      }
      line += '"';
    }
    package.spend(3.0 * static_cast<double>(columns.size() - std::min(columns.size(), row.size())));
    csv.append(line += '\n');
  }
}

}  // namespace

std::string as_typed(std::string_view number) {
  constexpr int digits = 15;
  const std::optional<double> value = parse_number(number);
  if (!value || std::abs(*value) >= 1e15) return std::string(number);
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), *value,
                                     std::chars_format::general, digits)
                           .ptr};
}

std::string error_or_blank(std::string error) {
  return is_formula_error(error) ? std::move(error) : "";
}

WorkbookZip::WorkbookZip(const std::filesystem::path& path)
    : origin_(path.string()), zip_(path, "a workbook without a password") {}

void WorkbookZip::spend(double bytes) {
  bytes_ += bytes;
  if (bytes_ > most_bytes)
    fail("{}: unpacked, it exceeds the limit of {:.0f} bytes for a workbook. Save it as CSV UTF-8",
         origin_, most_bytes);
}

pugi::xml_document WorkbookZip::parse(const std::string& member) {
  checkpoint();
  const auto stream = zip_.member(member);
  spend(static_cast<double>(stream->remaining()));
  const std::string text = stream->read_text(stream->remaining());
  // A node takes 64 bytes, however few it is written in, and most have two tags.
  spend(32.0 * static_cast<double>(std::ranges::count(text, '<')));
  pugi::xml_document document;
  const auto result = document.load_buffer(text.data(), text.size(),
                                           pugi::parse_default | pugi::parse_ws_pcdata_single);
  if (!result) fail("{} is damaged: {}", stream->where(), result.description());
  return document;
}

void WorkbookZip::fill(Sheet& sheet, const Area& area, const std::string& text) {
  if (trimmed(text).empty()) return;
  const auto grow = [&]<class Item>(std::vector<Item>& items, std::size_t first,
                                    std::size_t count) {
    const double size = static_cast<double>(first) + static_cast<double>(count);
    spend(std::max(size - static_cast<double>(items.size()), 0.0) * sizeof(Item));
    items.resize(std::max(items.size(), first + count));
  };
  const double cells = static_cast<double>(area.rows) * static_cast<double>(area.columns);
  spend(cells * static_cast<double>(text.size()) + (cells - 1) * sizeof(std::string));
  grow(sheet.rows, area.row, area.rows);
  for (Row& row : std::span(sheet.rows).subspan(area.row, area.rows)) {
    grow(row, area.column, area.columns);
    std::ranges::fill(std::span(row).subspan(area.column, area.columns), text);
  }
}

std::vector<std::string> write_as_csv(const std::filesystem::path& path,
                                      std::span<const std::string> known, Spool& csv) {
  WorkbookZip package(path);
  std::vector<Sheet> sheets = extension_of(path) == ".ods" ? read_ods(package) : read_xlsx(package);
  std::erase_if(sheets, [](const Sheet& sheet) { return sheet.rows.empty(); });
  if (sheets.empty()) fail("{}: it is empty", package.origin());
  const auto others = std::ranges::stable_partition(
      sheets, [&](const Sheet& sheet) { return has_known_name(sheet, known); });
  const std::size_t likely = sheets.size() - others.size();
  if (sheets.size() > 1 && likely != 1) {
    fail(
        "{}: its sheets {} could each be the table. Hide the others, or save that one as CSV UTF-8",
        package.origin(),
        names_of_sheets(std::span(sheets).first(likely == 0 ? sheets.size() : likely)));
  }
  write_sheet(sheets[0], package, csv);
  if (sheets.size() == 1) return {};
  return {fmt::format("{}: its sheet {:?} is read, and not {}", package.origin(), sheets[0].name,
                      names_of_sheets(std::span(sheets).subspan(1)))};
}

}  // namespace coverset
