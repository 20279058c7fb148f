#include "formats/array_table.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/rows.h"

namespace coverset {
namespace {

bool holds_findings(const NpyHeader& header) {
  return !header.is_text() && header.shape.size() == 2 && header.shape[1] > 1;
}

}  // namespace

ArrayTable::ArrayTable(std::string origin, std::size_t rows, std::vector<Column> columns,
                       Opener open)
    : open_(std::move(open)) {
  origin_ = std::move(origin);
  size_ = rows;
  columns_ = std::move(columns);
}

bool ArrayTable::has_cells(std::size_t column) const {
  try {
    const NpyHeader header = open_(columns_[column].name).header();
    return header.shape.size() == 1 && header.shape[0] == size_;
  } catch (const InputError&) {
    return false;  // Such as a pickled array, which does no harm if it is not used.
  }
}

void ArrayTable::prepare(std::span<const std::size_t> used, std::optional<std::size_t> label,
                         std::span<const std::string> findings, Schema& schema) {
  label_ = label;
  std::vector<std::string> unused = names();
  for (const std::size_t c : used) {
    std::erase(unused, columns_[c].name);
    const ArrayReader& array = readers_.emplace_back(open_(columns_[c].name));
    const NpyHeader& header = array.header();
    const bool is_matrix = c == label && holds_findings(header);
    if (header.shape.empty() || header.shape[0] != size_ || (header.count() != size_ && !is_matrix))
      fail("{} has the shape {}; it must have one entry for each of the {} rows", array.where(),
           header.shape_text(), size_);
    if (c == label && (is_matrix || labels_are_positions)) classes_ = schema.classes;
    if (!is_matrix) continue;
    if (classes_.empty()) classes_.assign(findings.begin(), findings.end());
    const std::size_t count = header.shape[1];
    if (count > limits::classes || (!classes_.empty() && classes_.size() != count)) {
      fail("{} has the shape {}; it must have a column for each of {} classes", array.where(),
           header.shape_text(),
           classes_.empty() ? fmt::format("at most {}", limits::classes)
                            : fmt::format("the {}", classes_.size()));
    }
    while (classes_.size() < count) classes_.push_back(std::to_string(classes_.size()));
    schema.label_columns = classes_;
  }
  for (const std::string& name : spare) std::erase(unused, name);
  if (!unused.empty()) warn(schema, "these arrays are not used: " + listed(unused));
}

std::vector<std::string> ArrayTable::read_labels(ArrayReader& array, std::size_t count) const {
  if (holds_findings(array.header())) {
    Matrix<float> marks(count, classes_.size());
    array.read_numbers(marks.flat());
    return findings_texts(marks, classes_, array.where());
  }
  std::vector<std::string> labels = array.read_texts(count);
  if (array.header().is_text() || classes_.empty()) return labels;
  for (std::string& label : labels) {
    const auto number = parse_number(label);
    if (!number) continue;
    // Left as a number it might match a class named "3", so it gets a name that cannot.
    const bool valid = *number >= 0 && *number < static_cast<double>(classes_.size()) &&
                       *number == std::floor(*number);
    label = valid ? classes_[static_cast<std::size_t>(*number)]
                  : fmt::format("{} (as a position in `classes`, counting from 0)", label);
  }
  return labels;
}

void ArrayTable::fill(Cells& cells, std::span<const std::size_t> texts,
                      std::span<const std::size_t> /*numbers*/) {
  const std::size_t count = cells.numbers.rows();
  for (std::size_t k = 0; k < texts.size(); ++k)
    cells.texts[k] =
        texts[k] == label_ ? read_labels(readers_[k], count) : readers_[k].read_texts(count);
}

std::unique_ptr<Table> open_label_array(const std::filesystem::path& path) {
  const NpyHeader header = ArrayReader::open(path).header();
  if (header.shape.empty() || header.count() > limits::support_rows_by_classes)
    fail("{} has the shape {}; it must have one label for each row, and at most {} numbers",
         path.string(), header.shape_text(), limits::support_rows_by_classes);
  auto table = std::make_unique<ArrayTable>(
      path.string(), header.shape[0], std::vector<Column>{{"label"}},
      [path](const std::string& /*name*/) { return ArrayReader::open(path); });
  table->spare = {"label"};
  return table;
}

}  // namespace coverset
