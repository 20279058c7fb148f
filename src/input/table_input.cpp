#include "input/table_input.h"

#include <fmt/format.h>

#include <array>

#include "base/text.h"
#include "formats/readers.h"
#include "input/file_list.h"
#include "input/label_checks.h"
#include "input/table_rows.h"
#include "input/two_classes.h"
#include "input/value_columns.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

void name_two_classes(const fs::path& path, const ColumnRoles& roles, const ReadOptions& options,
                      Schema& schema) {
  // The predictor's own column needs no labels to say what it means.
  if (schema.provenance.columns == options.expected_columns) return;
  std::vector<std::string> labels;
  if (roles.label)
    labels = open_table(path, header_keys())->read_all(std::array{*roles.label}).texts[0];
  clear_missing(labels);
  schema.classes = two_classes(schema.provenance.columns[0], labels, schema.origin);
  schema.warnings.push_back(fmt::format("{}: `{}` is taken as the probability of {}, against {}",
                                        schema.origin, schema.provenance.columns[0],
                                        schema.classes[1], schema.classes[0]));
}

/// Only a later step knows whether labels are needed, and it does not know the columns.
void warn_of_no_label(const Table& table, const ColumnRoles& roles, const ReadOptions& options,
                      Schema& schema) {
  if (!options.labelled || !options.label_columns.empty() || !options.labels.empty()) return;
  for (std::size_t c = 0; c < table.columns().size(); ++c) {
    const Column& column = table.columns()[c];
    if (roles.reserved.contains(c) || column.is_numeric() || column.name.empty() ||
        column.sample.empty())
      continue;
    schema.warnings.push_back(fmt::format(
        "{}: no column is named as the label. If one is, give ‹label_column›. It has: {}",
        schema.origin, listed(table.names())));
    return;
  }
}

}  // namespace

Input from_table(const fs::path& path, const fs::path& root, const ReadOptions& options,
                 Sought sought) {
  auto table = open_table(path, header_keys());
  Schema schema{
      .origin = path.string(), .warnings = table->warnings, .merge_labels = options.merge_labels};
  ColumnRoles roles = find_roles(table->names(), options, schema);
  check_label_column(*table, roles, options, schema);
  std::vector<std::size_t> values;
  if (sought == Sought::anything) {
    values = find_values(*table, roles, options, root, schema);
  } else {
    seek_paths(*table, roles, options, root);
  }
  if (values.empty()) {
    ImageList list = list_manifest(*table, roles, std::move(schema), root, options);
    if (list.rows.labels.empty() && !roles.label)
      warn_of_no_label(*table, roles, options, list.schema);
    return {.images = std::move(list)};
  }
  roles.reserved.insert(values.begin(), values.end());
  if (options.labels.empty()) seek_one_hot(*table, roles, options, schema);
  if (!roles.label && roles.one_hot.empty()) warn_of_no_label(*table, roles, options, schema);
  if (schema.content == Content::probabilities && schema.width == 1)
    name_two_classes(path, roles, options, schema);
  if (!roles.id && options.id_column.empty()) {
    // pandas writes an index of names under an empty header.
    const Column& first = table->columns()[0];
    roles.id = first.name.empty() && !first.is_numeric() ? 0 : roles.path;
  }
  if (roles.path == roles.id) roles.path.reset();
  return {.values = read_values(std::move(table), std::move(schema), std::move(roles),
                                std::move(values))};
}

}  // namespace coverset
