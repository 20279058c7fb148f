#include "formats/csv_cell.h"

#include <array>

#include "base/text.h"

namespace coverset {
namespace {

bool is_formula(std::string_view text) {
  return trimmed(text).find_first_of("=+-@") == 0 && !parse_number(text);
}

}  // namespace

std::string csv_quoted(std::string_view text, char separator) {
  // Spreadsheets in some locales split at semicolons and tabs.
  const std::array special{separator, ',', ';', '\t', '"', '\r', '\n'};
  if (text.find_first_of(special.data(), 0, special.size()) == std::string_view::npos)
    return std::string(text);
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string with_guard(std::string_view text) {
  if (is_formula(text) || text.find_first_of("\t\r") == 0) return "'" + std::string(text);
  return std::string(text);
}

std::string csv_cell(std::string_view text) { return csv_quoted(with_guard(text)); }

std::string_view without_guard(std::string_view cell) {
  return cell.starts_with('\'') && is_formula(cell.substr(1)) ? cell.substr(1) : cell;
}

}  // namespace coverset
