// Chooses the reader for a data argument.
#include <algorithm>

#include "data/fail.h"
#include "data/files.h"
#include "data/text.h"
#include "formats/file_kinds.h"
#include "formats/file_list.h"
#include "formats/readers.h"
#include "formats/value_columns.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

enum class Sought { anything, files };

Input from_table(const fs::path& path, const fs::path& root, const ReadOptions& options,
                 Sought sought) {
  auto table = open_table(path, header_keys(options));
  Schema schema{.origin = path.string(), .merge_labels = options.merge_labels};
  ColumnRoles roles = find_roles(table->names(), options, schema);
  auto values = sought == Sought::anything ? find_values(*table, roles, options, schema)
                                           : std::vector<std::size_t>();
  if (values.empty())
    return {.images = list_manifest(*table, std::move(roles), std::move(schema), root, options)};
  if (!roles.id && options.id_column.empty()) {
    // pandas writes an index of names under an empty header.
    const Column& first = table->columns()[0];
    roles.id = first.name.empty() && !first.is_numeric() ? 0 : roles.path;
  }
  roles.path.reset();
  return {.values = read_values(std::move(table), std::move(schema), std::move(roles),
                                std::move(values))};
}

Input from_file(const fs::path& path, const ReadOptions& options, Sought sought) {
  check_readable(path);
  if (is_table(path)) return from_table(path, path.parent_path(), options, sought);
  if (extension_of(path) == ".npy") return {.values = open_npy(path, options)};
  if (!is_h5(path) && !is_image(path)) {
    if (extension_of(path).starts_with(".xls")) fail("{}: save it as CSV UTF-8", path.string());
    return {.values = open_npz(path, options)};
  }
  refuse_columns(options, path.string());
  return {.images = {.schema = {.origin = path.string(), .merge_labels = options.merge_labels},
                     .rows = {.ids = {path.filename()}},
                     .paths = {path}}};
}

/// Columns that the options name are the label table's, if there is one.
ReadOptions for_the_values(ReadOptions options) {
  if (!is_table(options.labels)) return options;
  options.label_columns.clear();
  options.group_column = options.source_column = options.id_column = "";
  return options;
}

Input open(const fs::path& path, const ReadOptions& options, Sought sought) {
  const bool folder = fs::is_directory(path);
  Input input;
  if (!folder) {
    input = from_file(path, for_the_values(options), sought);
  } else if (options.labels.empty()) {
    input.images = list_folder(path, options);
  } else if (is_table(options.labels)) {
    input = from_table(options.labels, path, options, Sought::files);
  } else {
    fail("{}: labels for a folder must be a table that names its files", options.labels.string());
  }
  if (!input.values && std::ranges::any_of(input.images.paths, is_h5)) {
    input.values = open_h5(std::exchange(input.images, {}), options);
  }
  if (folder || options.labels.empty()) return input;
  if (!input.values)
    fail("{}: --labels goes with a folder of images, or with stored features", path.string());
  input.values = with_labels(std::move(input.values), options);
  return input;
}

}  // namespace

Input open_input(const fs::path& path, const ReadOptions& options) {
  return open(path, options, Sought::anything);
}

ImageList list_images(const fs::path& path, const ReadOptions& options) {
  Input input = open(path, options, Sought::files);
  if (input.values) fail("{}: it holds stored values, and not images", path.string());
  return std::move(input.images);
}

std::unique_ptr<RowSource> open_dataset(const fs::path& path, const ReadOptions& options) {
  Input input = open_input(path, options);
  if (!input.values) fail("{}: it names images, which need an encoder", path.string());
  return std::move(input.values);
}

Dataset read_dataset(const fs::path& path, const ReadOptions& options) {
  return read_all(*open_dataset(path, options));
}

}  // namespace coverset
