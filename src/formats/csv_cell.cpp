#include "formats/csv_cell.h"

#include "base/text.h"

namespace coverset {
namespace {

bool is_formula(std::string_view text) {
  return trimmed(text).find_first_of("=+-@") == 0 && !parse_number(text);
}

}  // namespace

std::string csv_quoted(std::string_view text) {
  // Spreadsheets in some locales split at semicolons and tabs.
  if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos) return std::string(text);
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string csv_cell(std::string_view text) {
  if (is_formula(text) || text.find_first_of("\t\r") == 0)
    return csv_quoted("'" + std::string(text));
  return csv_quoted(text);
}

std::string_view without_guard(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace coverset
