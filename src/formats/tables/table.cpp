#include "formats/tables/table.h"

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "formats/csv_cell.h"
#include "formats/foreign_formats.h"
#include "formats/tables/entries.h"
#include "formats/tables/formula_error.h"

namespace coverset {
namespace {

bool parse_whole(std::string_view text, double& value) {
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && stop == text.data() + text.size();
}

std::string unpacked_type(const std::filesystem::path& path) {
  return extension_of(extension_of(path) == ".gz" ? path.stem() : path);
}

}  // namespace

CellNumber::CellNumber(std::string_view cell) {
  valid = parse_whole(cell, value);
  if (valid) return;
  std::string text(trimmed(cell));
  if (text.starts_with('+')) text.erase(0, 1);
  has_comma = text.find(',') != std::string::npos;
  std::ranges::replace(text, ',', '.');
  valid = parse_whole(text, value);
}

bool Column::is_numeric() const {
  const auto numbers =
      std::ranges::count_if(sample, [](const auto& x) { return CellNumber(x).valid; });
  return 2 * numbers > std::ssize(sample) - std::ranges::count(sample, "");
}

std::vector<std::string> Table::names() const {
  std::vector<std::string> names(columns_.size());
  std::ranges::transform(columns_, names.begin(), &Column::name);
  return names;
}

std::size_t Table::sample_rows() const {
  return std::clamp<std::size_t>(100'000 / (columns_.size() + 1), 4, 64);
}

std::string Table::text_cell(std::string_view text, std::size_t row_number,
                             std::size_t column) const {
  text = trimmed(text);
  if (columns_[column].is_free_text) return std::string(without_guard(text));
  if (text.size() > limits::text_length) {
    fail("{}, row {}: its `{}` exceeds the limit of {} characters", origin_, row_number,
         columns_[column].name, limits::text_length);
  }
  if (std::ranges::any_of(text, [](char c) { return c == '\r' || c == '\n'; })) {
    fail("{}, row {}: its `{}` runs over several lines; is a quote misplaced?", origin_, row_number,
         columns_[column].name);
  }
  if (is_formula_error(text)) {
    fail("{}, row {}: its `{}` is {}, which is a spreadsheet's error. Correct that cell", origin_,
         row_number, columns_[column].name, text);
  }
  return std::string(without_guard(text));
}

void Table::expect_labels(std::size_t column, std::span<const std::string> classes) {
  Column& labels = columns_[column];
  if (labels.holds_images) {
    fail(
        "{}: its `{}` holds images, such as masks, and not labels. Name another with "
        "‹label_column›",
        origin_, labels.name);
  }
  const auto is_number = [](const std::string& name) { return CellNumber(name).valid; };
  if (!classes.empty() && std::ranges::all_of(classes, is_number) &&
      std::ranges::none_of(labels.classes, is_number))
    labels.classes.clear();
}

Cells Table::read(std::size_t count, std::span<const std::size_t> texts,
                  std::span<const std::size_t> numbers) {
  count = std::min(count, size_ - next_);
  const std::size_t list_length = numbers.empty() ? 0 : columns_[numbers[0]].list_length;
  Cells cells{std::vector<std::vector<std::string>>(texts.size()),
              Matrix<float>::uninitialised(count, std::max(list_length, numbers.size())),
              {}};
  if (count > 0) fill(cells, texts, numbers);
  next_ += count;
  return cells;
}

std::size_t Table::checked_size() const {
  if (size_ > limits::rows)
    fail("{}: its {} rows exceed the limit of {}", origin_, size_, limits::rows);
  if (size_ == 0) fail("{}: it has no rows below its header", origin_);
  return size_;
}

const UsualNames& usual_names() {
  static const UsualNames names;
  return names;
}

std::vector<std::string> header_keys() {
  const UsualNames& usual = usual_names();
  std::vector<std::string> keys;
  for (const auto* const more : {&usual.labels, &usual.groups, &usual.ids, &usual.paths})
    keys.insert(keys.end(), more->begin(), more->end());
  return keys;
}

bool is_parquet(const std::filesystem::path& path) {
  const std::string type = extension_of(path);
  return type == ".parquet" || type == ".pq";
}

bool is_json_lines(const std::filesystem::path& path) {
  const std::string type = unpacked_type(path);
  return type == ".jsonl" || type == ".ndjson";
}

bool is_workbook(const std::filesystem::path& path) {
  const std::string type = extension_of(path);
  return type == ".xlsx" || type == ".xlsm" || type == ".ods";
}

bool is_table(const std::filesystem::path& path) {
  const std::string type = unpacked_type(path);
  return type == ".csv" || type == ".tsv" || type == ".txt" || type == ".tab" || is_parquet(path) ||
         is_json_lines(path) || is_workbook(path);
}

std::unique_ptr<Table> open_table(const std::filesystem::path& path,
                                  std::span<const std::string> known) {
  check_readable(path);
  if (const auto foreign = describe_foreign(path)) fail("{}: {}", path.string(), *foreign);
  const auto& tables = load<TableEntries>();
  return is_parquet(path) ? tables.open_parquet(path) : tables.open_text_table(path, known);
}

}  // namespace coverset
