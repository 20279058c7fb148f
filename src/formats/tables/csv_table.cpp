// Arrow splits the text into cells. Numbers are read here, so that an error can name its row.
#include "formats/tables/csv_table.h"

#include <arrow/result.h>
#include <arrow/util/utf8.h>
#include <utf8.h>

#include <algorithm>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "formats/tables/csv_header.h"

namespace coverset {
namespace {

constexpr std::size_t block_rows = 4096;

void check_utf8(std::string_view text, std::size_t first_row, const std::string& origin) {
  arrow::util::InitializeUTF8();
  if (arrow::util::ValidateUTF8(text) && text.find('\0') == std::string_view::npos) return;
  const std::size_t bad = std::min(utf8::find_invalid(text), text.find('\0'));
  fail("{}, row {}: the text is not UTF-8. Save it as CSV UTF-8", origin,
       first_row + std::ranges::count(text.substr(0, bad), '\n'));
}

/// Parsed rows, some of which may be blank.
struct Block {
  std::unique_ptr<arrow::csv::BlockParser> parser;
  std::vector<std::size_t> row_numbers;  // 0 for a blank row.

  std::size_t size() const { return row_numbers.size() - std::ranges::count(row_numbers, 0); }

  /// Calls visit(cell, row number) for each row that is not blank.
  template <class Visit>
  void for_each_cell(std::size_t column, const Visit& visit) const {
    const std::size_t* number = row_numbers.data();
    const auto one = [&](const std::uint8_t* data, std::uint32_t size, bool /*quoted*/) {
      if (*number != 0) visit(std::string_view(reinterpret_cast<const char*>(data), size), *number);
      ++number;
      return arrow::Status::OK();
    };
    std::ignore = parser->VisitColumn(static_cast<std::int32_t>(column), one);
  }
};

class Blocks {
 public:
  Blocks(const TextFile& file, std::string origin, const CsvHeader& header)
      : origin_(std::move(origin)),
        window_(file, header.body_offset),
        separator_(header.separator),
        columns_(header.names.size()),
        next_row_(header.body_row) {}

  /// Up to that many rows. Nothing at the end of the file.
  std::optional<Block> next(std::size_t rows) {
    for (;;) {
      checkpoint();
      if (!window_.text().empty()) {
        if (auto block = parse(std::min(rows, block_rows))) return block;
      }
      if (window_.held() > limits::table_row_bytes) {
        fail("{}, row {}: it exceeds the limit of {} bytes, or a quote is never closed", origin_,
             next_row_, limits::table_row_bytes);
      }
      if (window_.extend(origin_)) continue;
      if (window_.held() > 0) fail("{}, row {}: a quote is never closed", origin_, next_row_);
      return std::nullopt;
    }
  }

 private:
  std::optional<Block> parse(std::size_t rows) {
    std::vector<std::size_t> skipped;
    std::string fault;
    auto options = csv_options(separator_);
    options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
      if (row.text.find_first_not_of(" \t,;|\"") == std::string_view::npos) {
        skipped.push_back(static_cast<std::size_t>(row.number));
        return arrow::csv::InvalidRowResult::Skip;
      }
      fault = fmt::format(
          "{}, row {}: it has {} cell(s), and the header has {}. Quote any cell that holds a {:?}",
          origin_, row.number, row.actual_columns, row.expected_columns, separator_);
      return arrow::csv::InvalidRowResult::Error;
    };
    Block block{std::make_unique<arrow::csv::BlockParser>(options, columns_, next_row_, rows), {}};
    std::uint32_t size = 0;
    const arrow::Status status = block.parser->Parse(window_.text(), &size);
    if (!fault.empty()) throw InputError(fault);
    if (!status.ok()) fail("{}: {}", origin_, status.message());
    if (size == 0) return std::nullopt;
    check_utf8(window_.text().substr(0, size), next_row_, origin_);
    window_.drop(size);
    for (std::int32_t i = 0; i < block.parser->total_num_rows(); ++i, ++next_row_) {
      if (!std::ranges::binary_search(skipped, next_row_)) block.row_numbers.push_back(next_row_);
    }
    mark_blank_rows(block);
    return block;
  }

  void mark_blank_rows(Block& block) const {
    std::vector<bool> blank(block.row_numbers.size(), true);
    for (std::size_t c = 0, left = blank.size(); c < columns_ && left > 0; ++c) {
      std::size_t i = 0;
      block.for_each_cell(c, [&](std::string_view cell, std::size_t /*number*/) {
        if (blank[i] && !trimmed(cell).empty()) {
          blank[i] = false;
          --left;
        }
        ++i;
      });
    }
    for (std::size_t i = 0; i < blank.size(); ++i) {
      if (blank[i]) block.row_numbers[i] = 0;
    }
  }

  std::string origin_;
  Window window_;
  char separator_;
  std::size_t columns_;
  std::size_t next_row_;
};

CsvHeader read_header(const TextFile& file, const std::string& origin,
                      std::span<const std::string> known) {
  Window window(file, 0);
  while (std::ranges::count(window.text(), '\n') < 8 && window.held() <= limits::table_row_bytes &&
         window.extend(origin)) {
  }
  const std::string_view text = window.text();
  if (text.empty())
    fail("{}, row 1: it exceeds the limit of {} bytes", origin, limits::table_row_bytes);
  check_utf8(text, 1, origin);
  const std::size_t mark = utf8::starts_with_bom(text) ? 3 : 0;
  CsvHeader header = find_csv_header(text.substr(mark), known, origin);
  header.body_offset += mark;
  return header;
}

class CsvTable final : public Table {
 public:
  /// A first pass counts the rows, and finds any that is malformed before work starts.
  CsvTable(const TextFile& file, const std::string& origin, const CsvHeader& header)
      : blocks_(file, origin, header) {
    origin_ = origin;
    for (const std::string& name : header.names) columns_.push_back({name});
    Blocks all(file, origin, header);
    while (const auto block =
               all.next(size_ < sample_rows() ? sample_rows() - size_ : block_rows)) {
      for (std::size_t c = 0; c < columns_.size() && size_ < sample_rows(); ++c) {
        block->for_each_cell(c, [&](std::string_view cell, std::size_t /*number*/) {
          columns_[c].sample.emplace_back(trimmed(cell));
        });
      }
      size_ += block->size();
    }
  }

 private:
  void fill(Cells& cells, std::span<const std::size_t> texts,
            std::span<const std::size_t> numbers) override {
    for (std::size_t done = 0; done < cells.numbers.rows(); done = cells.row_numbers.size()) {
      const auto block = blocks_.next(cells.numbers.rows() - done);
      if (!block) fail("{}: it changed while it was being read", origin_);
      for (std::size_t k = 0; k < texts.size(); ++k) {
        block->for_each_cell(texts[k], [&](std::string_view cell, std::size_t number) {
          cells.texts[k].push_back(text_cell(cell, number, texts[k]));
        });
      }
      for (std::size_t k = 0; k < numbers.size(); ++k) {
        std::size_t row = done;
        block->for_each_cell(numbers[k], [&](std::string_view cell, std::size_t number) {
          cells.numbers(row++, k) = number_cell(cell, number, numbers[k]);
        });
      }
      std::ranges::remove_copy(block->row_numbers, std::back_inserter(cells.row_numbers), 0);
    }
  }

  float number_cell(std::string_view cell, std::size_t row, std::size_t column) {
    const CellNumber number(cell);
    const std::string& name = columns_[column].name;
    if (!number.valid || std::isnan(number.value)) {
      if (trimmed(cell).empty()) fail("{}, row {}: its `{}` is empty", origin_, row, name);
      fail("{}, row {}: its `{}` is {:?}, which is not a number", origin_, row, name,
           cell.substr(0, 40));
    }
    saw_comma_ = saw_comma_ || number.has_comma;
    saw_point_ = saw_point_ || cell.find('.') != std::string_view::npos;
    if (saw_comma_ && saw_point_) {
      fail(
          "{}, row {}: its `{}` is {:?}, and the table's numbers have both points and commas, so "
          "one may mark thousands. Save them without thousands marks",
          origin_, row, name, cell);
    }
    return static_cast<float>(number.value);
  }

  Blocks blocks_;
  bool saw_point_ = false;
  bool saw_comma_ = false;
};

}  // namespace

std::unique_ptr<Table> open_csv(const TextFile& file, const std::string& origin,
                                std::span<const std::string> known) {
  return std::make_unique<CsvTable>(file, origin, read_header(file, origin, known));
}

}  // namespace coverset
