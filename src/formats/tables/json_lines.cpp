#include "formats/tables/json_lines.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "formats/tables/list_cell.h"

namespace coverset {
namespace {

struct JsonCell {
  enum class Kind { plain, names, numbers, nested };

  std::string key;
  Kind kind = Kind::plain;
  std::string text = {};  // Of a plain cell, and empty for null.
  std::vector<std::string> items = {};

  bool is_blank() const { return kind == Kind::plain && trimmed(text).empty(); }
  /// Empty for lists of numbers and for what is nested.
  std::string as_text() const { return kind == Kind::names ? findings_cell(items) : text; }
};

/// Takes the parser's events, since only those give a number as it is written.
struct JsonLine {
  using Kind = JsonCell::Kind;

  bool null() { return add("", Kind::plain); }
  bool boolean(bool value) { return add(value ? "true" : "false", Kind::numbers); }
  bool number_integer(std::int64_t value) { return add(std::to_string(value), Kind::numbers); }
  bool number_unsigned(std::uint64_t value) { return add(std::to_string(value), Kind::numbers); }
  bool number_float(double /*value*/, const std::string& text) { return add(text, Kind::numbers); }
  bool string(const std::string& text) { return add(text, Kind::names); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool key(const std::string& name) {
    if (depth == 1) cells.push_back({std::string(trimmed(name))});
    at_path = depth == 2 && name == "path";
    return true;
  }
  bool start_object(std::size_t /*size*/) {
    if (depth++ > 0) cells.back().kind = Kind::nested;
    return true;
  }
  bool start_array(std::size_t /*size*/) {
    if (depth == 0) return false;
    at_path = false;
    cells.back().kind = depth++ == 1 ? Kind::names : Kind::nested;
    return true;
  }
  bool end_object() {
    if (depth-- == 2 && !cells.back().text.empty()) cells.back().kind = Kind::plain;
    return true;
  }
  bool end_array() { return depth-- > 0; }
  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) {
    bad_byte = position;
    return false;
  }

  /// `kind` is that of a list of such values.
  bool add(std::string text, Kind kind) {
    if (depth == 0) return false;
    JsonCell& cell = cells.back();
    if (depth == 1 || (depth == 2 && at_path)) {
      cell.text = std::move(text);
    } else if (cell.kind != Kind::nested) {
      if (kind == Kind::numbers) cell.kind = kind;
      cell.items.push_back(std::move(text));
    }
    return true;
  }

  std::vector<JsonCell> cells;
  std::size_t depth = 0;
  bool at_path = false;      // Hugging Face writes an image as {"bytes": null, "path": "a.png"}.
  std::size_t bad_byte = 0;  // From 1.
};

/// Python writes a missing number as NaN, which JSON lacks.
std::string with_null_for_nan(std::string_view line) {
  std::string mended;
  bool quoted = false;
  while (!line.empty()) {
    const bool is_nan = !quoted && line.starts_with("NaN");
    const std::string_view piece = line.substr(0, is_nan ? 3 : line[0] == '\\' ? 2 : 1);
    if (piece == "\"") quoted = !quoted;
    mended += is_nan ? "null" : piece;
    line.remove_prefix(piece.size());
  }
  return mended;
}

class JsonLines {
 public:
  JsonLines(const TextFile& file, std::string origin)
      : origin_(std::move(origin)), window_(file, 0) {}

  /// The cells of the next line that is not blank. None at the end of the file.
  std::vector<JsonCell> next() {
    for (;;) {
      const std::size_t end = window_.text().find('\n');
      if (end == std::string_view::npos) {
        checkpoint();
        if (window_.held() > limits::table_row_bytes) {
          fail("{}, line {}: it exceeds the limit of {} bytes", origin_, number_ + 1,
               limits::table_row_bytes);
        }
        if (window_.extend(origin_)) continue;
        return {};
      }
      ++number_;
      std::vector<JsonCell> cells = parse(window_.text().substr(0, end));
      window_.drop(end + 1);
      if (!std::ranges::all_of(cells, &JsonCell::is_blank)) return cells;
    }
  }

  std::size_t number() const { return number_; }

 private:
  std::vector<JsonCell> parse(std::string_view text) const {
    if (trimmed(text).empty()) return {};
    JsonLine line;
    if (nlohmann::json::sax_parse(text, &line)) return std::move(line.cells);
    line = {};
    const std::string mended = with_null_for_nan(text);
    if (nlohmann::json::sax_parse(std::string_view(mended), &line)) return std::move(line.cells);
    fail("{}, line {}: {}. Each line must be one whole object, in UTF-8", origin_, number_,
         line.bad_byte == 0 ? "it is not a JSON object"
                            : fmt::format("it is not valid JSON, near byte {}", line.bad_byte));
  }

  std::string origin_;
  Window window_;
  std::size_t number_ = 0;
};

class JsonLinesTable final : public Table {
 public:
  /// A first pass finds the keys and counts the rows, and finds any malformed line.
  JsonLinesTable(const TextFile& file, const std::string& origin) : lines_(file, origin) {
    origin_ = origin;
    JsonLines all(file, origin);
    for (auto cells = all.next(); !cells.empty(); cells = all.next(), ++size_) {
      for (const JsonCell& cell : cells) note_column(cell);
      std::ignore = by_column(cells, all.number());
    }
    if (size_ == 0) fail("{}: it is empty", origin);
    JsonLines first(file, origin);
    for (std::size_t i = 0; i < std::min(size_, sample_rows()); ++i) {
      const std::vector<JsonCell> cells = first.next();
      for (std::size_t c = 0; const JsonCell* cell : by_column(cells, first.number()))
        take_sample(c++, *cell, i);
    }
  }

 private:
  using Kind = JsonCell::Kind;

  /// A column's kind is that of its first cell that holds anything.
  void note_column(const JsonCell& cell) {
    const auto [place, is_new] = places_.try_emplace(cell.key, columns_.size());
    if (is_new) {
      if (columns_.size() == limits::table_columns)
        fail("{}: it exceeds the limit of {} columns", origin_, limits::table_columns);
      columns_.push_back({cell.key});
      kinds_.emplace_back();
    }
    std::optional<Kind>& kind = kinds_[place->second];
    if (kind || cell.is_blank() || (cell.kind == Kind::names && cell.items.empty())) return;
    kind = cell.kind;
    if (kind == Kind::numbers) columns_[place->second].list_length = cell.items.size();
  }

  std::vector<const JsonCell*> by_column(std::span<const JsonCell> cells, std::size_t line) const {
    static const JsonCell absent{};
    std::vector<const JsonCell*> row(columns_.size(), &absent);
    for (const JsonCell& cell : cells) {
      const auto place = places_.find(cell.key);
      if (place == places_.end()) fail("{}: it changed while it was being read", origin_);
      if (std::exchange(row[place->second], &cell) != &absent)
        fail("{}, line {}: it has the key `{}` twice", origin_, line, cell.key);
    }
    return row;
  }

  void take_sample(std::size_t c, const JsonCell& cell, std::size_t row) {
    constexpr std::size_t list_rows = 8;
    std::vector<std::string>& sample = columns_[c].sample;
    if (kinds_[c] == Kind::nested) return;
    if (kinds_[c] != Kind::numbers) {
      sample.emplace_back(trimmed(cell.as_text()));
    } else if (row < list_rows) {
      sample.insert(sample.end(), cell.items.begin(), cell.items.end());
    }
  }

  std::string text_in(const JsonCell& cell, std::size_t column) const {
    if (cell.kind == Kind::numbers) refuse_numbers_as_text(origin_, lines_.number(), cell.key);
    if (cell.kind == Kind::nested) {
      fail("{}, row {}: its `{}` holds an object or nested lists, and not a name or a number",
           origin_, lines_.number(), cell.key);
    }
    return text_cell(cell.as_text(), lines_.number(), column);
  }

  float number_in(const std::string& text, std::size_t column) const {
    const CellNumber number(text);
    if (number.valid && !number.has_comma && !std::isnan(number.value))
      return static_cast<float>(number.value);
    fail("{}, row {}: its `{}` {}", origin_, lines_.number(), columns_[column].name,
         text.empty() ? "lacks a number"
                      : fmt::format("has {:?}, which is not a number", text.substr(0, 40)));
  }

  void read_list(const JsonCell& cell, std::size_t column, std::span<float> out) const {
    if (cell.kind == Kind::nested || cell.items.size() != out.size()) {
      fail("{}, row {}: its `{}` does not have {} numbers, as the first list has", origin_,
           lines_.number(), columns_[column].name, out.size());
    }
    for (std::size_t k = 0; k < out.size(); ++k) out[k] = number_in(cell.items[k], column);
  }

  void fill(Cells& cells, std::span<const std::size_t> texts,
            std::span<const std::size_t> numbers) override {
    for (std::size_t i = 0; i < cells.numbers.rows(); ++i) {
      const std::vector<JsonCell> line = lines_.next();
      if (line.empty()) fail("{}: it changed while it was being read", origin_);
      const auto row = by_column(line, lines_.number());
      for (std::size_t k = 0; k < texts.size(); ++k)
        cells.texts[k].push_back(text_in(*row[texts[k]], texts[k]));
      for (std::size_t k = 0; k < numbers.size(); ++k) {
        const std::size_t c = numbers[k];
        if (columns_[c].list_length > 0) {
          read_list(*row[c], c, cells.numbers.row(i));
        } else {
          cells.numbers(i, k) = number_in(row[c]->text, c);
        }
      }
      cells.row_numbers.push_back(lines_.number());
    }
  }

  JsonLines lines_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<std::optional<Kind>> kinds_;
};

}  // namespace

std::unique_ptr<Table> open_json_lines(const TextFile& file, const std::string& origin) {
  return std::make_unique<JsonLinesTable>(file, origin);
}

}  // namespace coverset
