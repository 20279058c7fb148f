// LibreOffice's workbooks (OpenDocument).
#include <algorithm>
#include <set>

#include "formats/tables/formula_error.h"
#include "formats/tables/sheets.h"

namespace coverset {
namespace {

using Node = pugi::xml_node;

bool is(Node node, std::string_view name) { return node.name() == name; }

std::size_t count_in(Node node, const char* name) {
  return std::max(node.attribute(name).as_uint(1), 1U);
}

struct Words : pugi::xml_tree_walker {
  bool for_each(Node& node) override {
    const bool is_space = is(node, "text:s") || is(node, "text:tab") || is(node, "text:line-break");
    text += is_space ? " " : node.value();
    return true;
  }
  std::string text;
};

std::string shown_in(Node cell) {
  Words words;
  for (Node paragraph : cell.children("text:p")) {
    if (!words.text.empty()) words.text += ' ';
    paragraph.traverse(words);
  }
  return words.text;
}

/// A number is shown rounded, so its value is taken. A formula that failed may have the value 0.
std::string value_of(Node cell) {
  if (!cell.attribute("table:formula").empty()) {
    std::string shown = shown_in(cell);
    if (shown == "#N/A" || is_formula_error(shown) ||
        std::string_view(cell.attribute("calcext:value-type").value()) == "error")
      return error_or_blank(std::move(shown));
  }
  const pugi::xml_attribute number = cell.attribute("office:value");
  return number.empty() ? shown_in(cell) : as_typed(number.value());
}

/// Rows may stand in groups.
struct Rows : pugi::xml_tree_walker {
  bool for_each(Node& node) override {
    if (is(node, "table:table-row")) found.push_back(node);
    return true;
  }
  std::vector<Node> found;
};

Sheet read_sheet(Node table, WorkbookZip& package) {
  Sheet sheet{table.attribute("table:name").value()};
  Rows rows;
  table.traverse(rows);
  std::size_t rows_used = 0;
  for (std::size_t next_row = 0; const Node row : rows.found) {
    const std::size_t repeats = count_in(row, "table:number-rows-repeated");
    for (std::size_t next_column = 0; const Node cell : row) {
      if (cell.type() != pugi::node_element) continue;
      const std::size_t columns = count_in(cell, "table:number-columns-repeated");
      if (is(cell, "table:table-cell")) {
        const std::size_t height = std::max(repeats, count_in(cell, "table:number-rows-spanned"));
        const std::string value = value_of(cell);
        package.fill(sheet, {next_row, next_column, height, columns}, value);
        if (!value.empty()) rows_used = next_row + repeats;
      }
      next_column += columns;
    }
    next_row += repeats;
  }
  // pandas lets its last merged cells run on below the table.
  sheet.rows.resize(std::min(sheet.rows.size(), rows_used));
  return sheet;
}

}  // namespace

std::vector<Sheet> read_ods(WorkbookZip& package) {
  const pugi::xml_document document = package.parse("content.xml");
  const Node content = document.document_element();
  std::set<std::string_view> hidden_styles;
  for (const Node style : content.child("office:automatic-styles")) {
    if (!style.child("style:table-properties").attribute("table:display").as_bool(true))
      hidden_styles.insert(style.attribute("style:name").value());
  }
  std::vector<Sheet> sheets;
  for (const Node table :
       content.first_element_by_path("office:body/office:spreadsheet").children("table:table")) {
    if (!hidden_styles.contains(table.attribute("table:style-name").value()))
      sheets.push_back(read_sheet(table, package));
  }
  return sheets;
}

}  // namespace coverset
