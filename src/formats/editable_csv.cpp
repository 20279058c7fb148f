#include "formats/editable_csv.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/fail.h"
#include "base/files.h"
#include "base/growing_file.h"
#include "base/text.h"
#include "data/classes.h"
#include "formats/csv_cell.h"
#include "formats/tables/entries.h"

namespace coverset {
namespace {

constexpr std::size_t most_edited_bytes = 100'000'000;

std::size_t before_line_end(std::string_view line) { return line.find_last_not_of("\r\n") + 1; }

std::string line_end_of(std::string_view line) {
  return std::string(line.substr(before_line_end(line)));
}

}  // namespace

void write_csv(const std::filesystem::path& path, std::span<const NamedColumn> columns) {
  std::string text;
  for (const auto& [name, cells] : columns) text += csv_cell(name) + ',';
  text.back() = '\n';
  for (std::size_t i = 0; i < columns[0].cells.size(); ++i) {
    for (const auto& [name, cells] : columns) text += csv_cell(cells[i]) + ',';
    text.back() = '\n';
  }
  Spool spool(path);
  spool.append(text);
  replace_file(path, Output::results, spool);
}

EditableCsv::EditableCsv(std::filesystem::path path) : path_(std::move(path)) {
  const std::string ending = extension_of(path_);
  if (ending != ".csv" && ending != ".tsv" && ending != ".txt")
    fail(
        "{}: only a .csv or .tsv table can be filled in. Save it as CSV UTF-8, or draw one from a "
        "folder with `coverset split`",
        path_.string());
  parse(read());
}

std::string EditableCsv::read() const {
  check_readable(path_);
  const GrowingFile file(path_, O_RDONLY);
  if (file.size() > most_edited_bytes)
    fail("{}: it exceeds the limit of {} bytes for a table to fill in", path_.string(),
         most_edited_bytes);
  return file.text(0, file.size());
}

void EditableCsv::parse(std::string text) {
  csv_ = load<TableEntries>().split_csv(text, path_.string());
  saved_ = std::move(text);
  filled_.clear();
  for (std::size_t i = 0; i < csv_.lines.size(); ++i) {
    if (!csv_.lines[i].cells.empty()) filled_.push_back(i);
  }
}

bool EditableCsv::refresh() {
  std::string text = read();
  if (text == saved_) return false;
  parse(std::move(text));
  return true;
}

std::optional<std::size_t> EditableCsv::find(std::span<const std::string> keys) const {
  for (const std::string& key : keys) {
    const auto found = std::ranges::find(csv_.names, key, column_key);
    if (found != csv_.names.end()) return found - csv_.names.begin();
  }
  return std::nullopt;
}

std::optional<std::size_t> EditableCsv::find(std::string_view name) const {
  return find(std::array{column_key(name)});
}

std::string EditableCsv::cell(std::size_t row, std::size_t column) const {
  return std::string(without_guard(trimmed(csv_.lines[filled_[row]].cells[column])));
}

std::string EditableCsv::joined(std::span<const std::string> cells) const {
  std::string text;
  for (const std::string& cell : cells)
    (text += csv_quoted(cell, csv_.separator)) += csv_.separator;
  text.pop_back();
  return text;
}

void EditableCsv::set(std::size_t row, std::size_t column, std::string_view text) {
  CsvLines::Line& line = csv_.lines[filled_[row]];
  line.cells[column] = with_guard(text);
  line.text = joined(line.cells) + line_end_of(line.text);
}

std::size_t EditableCsv::add_column(const std::string& name) {
  csv_.above.insert(before_line_end(csv_.above), csv_.separator + csv_cell(name));
  for (const std::size_t i : filled_) {
    CsvLines::Line& line = csv_.lines[i];
    line.text.insert(before_line_end(line.text), 1, csv_.separator);
    line.cells.emplace_back();
  }
  csv_.names.push_back(name);
  return csv_.names.size() - 1;
}

void EditableCsv::append(std::span<const NamedColumn> columns) {
  std::vector<std::size_t> places;
  for (const NamedColumn& column : columns) {
    const auto place = find(column.name);
    places.push_back(place ? *place : add_column(column.name));
  }
  const std::string end = csv_.above.ends_with("\r\n") ? "\r\n" : "\n";
  std::string& last = csv_.lines.empty() ? csv_.above : csv_.lines.back().text;
  if (line_end_of(last).empty()) last += end;
  for (std::size_t i = 0; i < columns[0].cells.size(); ++i) {
    std::vector<std::string> cells(csv_.names.size());
    for (std::size_t k = 0; k < places.size(); ++k)
      cells[places[k]] = with_guard(columns[k].cells[i]);
    filled_.push_back(csv_.lines.size());
    csv_.lines.push_back({joined(cells) + end, cells});
  }
}

void EditableCsv::save() try {
  std::string text = csv_.above;
  for (const CsvLines::Line& line : csv_.lines) text += line.text;
  if (text == saved_) return;
  struct stat before{};
  if (::access(path_.c_str(), W_OK) != 0 || ::stat(path_.c_str(), &before) != 0)
    fail_to_write(path_);
  replace_file(path_, [&](const std::filesystem::path& temporary) {
    GrowingFile file(temporary, O_WRONLY);
    file.append(text);
    file.commit();
    file.sync();  // Now, so that the rename follows the comparison at once.
    // Without its group, the file stays private.
    if (::chown(temporary.c_str(), static_cast<uid_t>(-1), before.st_gid) == 0)
      ::chmod(temporary.c_str(), before.st_mode & 0777);
    if (read() != saved_)
      fail<Error>("{}: another program changed it just now, so nothing is written. Try again",
                  path_.string());
  });
  saved_ = std::move(text);
} catch (...) {
  parse(saved_);
  throw;
}

}  // namespace coverset
