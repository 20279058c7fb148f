// Excel's workbooks (ECMA-376, SpreadsheetML).
#include <algorithm>
#include <charconv>
#include <map>

#include "base/fail.h"
#include "formats/tables/sheets.h"

namespace coverset {
namespace {

using Node = pugi::xml_node;

/// Some writers give every name a prefix, such as x:row.
template <class Named>
bool is(const Named& named, std::string_view wanted) {
  const std::string_view name = named.name();
  return name.substr(name.find(':') + 1) == wanted;
}

Node child(Node parent, std::string_view name) {
  return parent.find_child([&](Node node) { return is(node, name); });
}

std::string_view attribute(Node node, std::string_view name) {
  return node.find_attribute([&](pugi::xml_attribute one) { return is(one, name); }).value();
}

/// Excel writes a carriage return as _x000D_, and the start of such text itself as _x005F_. Other
/// writers escape nothing, so a code without a letter is left, as in tile_x0010_y0020.png.
std::string unescaped(std::string text) {
  constexpr std::size_t length = 7;
  for (std::size_t at = text.find("_x00"); at != std::string::npos && at + length <= text.size();
       at = text.find("_x00", at + 1)) {
    const char* const end = &text[at + length - 1];
    signed char letter = 0;
    const auto [stop, error] = std::from_chars(end - 2, end, letter, 16);
    if (error == std::errc{} && stop == end && *end == '_' && letter > 0 && letter % 16 > 9)
      text.replace(at, length, 1, static_cast<char>(letter));
  }
  return text;
}

/// Formatted text comes in runs. A phonetic guide is not part of it.
std::string text_in(Node item) {
  std::string text;
  for (const Node part : item) {
    if (is(part, "t")) text += part.child_value();
    if (is(part, "r")) text += child(part, "t").child_value();
  }
  return unescaped(std::move(text));
}

/// Of a reference such as AB12.
WorkbookZip::Area place_of(std::string_view reference, const std::string& origin) {
  const std::size_t letters = reference.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  WorkbookZip::Area place;
  if (letters > 0 && letters <= 3) std::from_chars(&reference[letters], reference.end(), place.row);
  if (place.row-- == 0)
    fail("{}: it is damaged: it has a cell at {:?}", origin, reference.substr(0, 20));
  for (const char letter : reference.substr(0, letters))
    place.column = 26 * place.column + (letter - 'A' + 1);
  --place.column;
  return place;
}

std::string value_of(Node cell, std::span<const std::string> shared, const std::string& origin) {
  const std::string_view type = attribute(cell, "t");
  if (type == "inlineStr") return text_in(child(cell, "is"));
  const pugi::xml_text value = child(cell, "v").text();
  if (value.empty() && type != "str" && !child(cell, "f").empty()) {
    fail(
        "{}: the formula in {} has no saved result. Open the workbook in a spreadsheet, and save "
        "it",
        origin, attribute(cell, "r"));
  }
  if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
  if (type == "e") return error_or_blank(value.get());
  if (type == "str") return unescaped(value.get());
  if (type.empty() || type == "n") return as_typed(value.get());
  if (type != "s" || value.empty()) return value.get();
  if (value.as_ullong() >= shared.size())
    fail("{}: it is damaged: {} has no text", origin, attribute(cell, "r"));
  return shared[value.as_ullong()];
}

void read_cells(Node worksheet, std::span<const std::string> shared, WorkbookZip& package,
                Sheet& sheet) {
  std::size_t next_row = 0;
  for (const Node row : child(worksheet, "sheetData")) {
    if (!is(row, "row")) continue;
    WorkbookZip::Area place{.row = row.attribute("r").as_ullong(next_row + 1) - 1};
    next_row = place.row + 1;
    for (const Node cell : row) {
      if (!is(cell, "c")) continue;
      if (const auto reference = attribute(cell, "r"); !reference.empty())
        place = place_of(reference, package.origin());
      package.fill(sheet, place, value_of(cell, shared, package.origin()));
      ++place.column;
    }
  }
  for (const Node merged : child(worksheet, "mergeCells")) {
    const std::string_view range = attribute(merged, "ref");
    if (range.empty()) continue;
    WorkbookZip::Area area = place_of(range, package.origin());
    const std::size_t last = place_of(range.substr(range.find(':') + 1), package.origin()).row;
    if (last <= area.row || area.row >= sheet.rows.size() ||
        area.column >= sheet.rows[area.row].size())
      continue;
    area.rows = last - area.row + 1;
    package.fill(sheet, area, std::string(sheet.rows[area.row][area.column]));
  }
}

}  // namespace

std::vector<Sheet> read_xlsx(WorkbookZip& package) {
  std::map<std::string, std::string, std::less<>> members;
  std::vector<std::string> shared;
  const pugi::xml_document relationships = package.parse("xl/_rels/workbook.xml.rels");
  for (const Node one : relationships.document_element()) {
    const std::string target(attribute(one, "Target"));
    const std::string member = target.starts_with('/') ? target.substr(1) : "xl/" + target;
    if (attribute(one, "Type").ends_with("/worksheet"))
      members.emplace(attribute(one, "Id"), member);
    if (!attribute(one, "Type").ends_with("/sharedStrings")) continue;
    const pugi::xml_document strings = package.parse(member);
    for (const Node item : strings.document_element()) {
      if (is(item, "si")) shared.push_back(text_in(item));
    }
  }
  std::vector<Sheet> sheets;
  const pugi::xml_document workbook = package.parse("xl/workbook.xml");
  for (const Node one : child(workbook.document_element(), "sheets")) {
    const auto member = members.find(attribute(one, "id"));
    const std::string_view state = attribute(one, "state");
    if (member == members.end() || (!state.empty() && state != "visible")) continue;
    read_cells(package.parse(member->second).document_element(), shared, package,
               sheets.emplace_back(Sheet{std::string(attribute(one, "name"))}));
  }
  return sheets;
}

}  // namespace coverset
