// Chooses the reader for a data argument.
#include "input/input.h"

#include <algorithm>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "data/findings.h"
#include "formats/file_kinds.h"
#include "formats/image_arrays.h"
#include "formats/readers.h"
#include "input/file_list.h"
#include "input/group_rule.h"
#include "input/label_checks.h"
#include "input/labels_file.h"
#include "input/table_input.h"
#include "input/two_classes.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

Input from_file(const fs::path& path, const ReadOptions& options, Sought sought) {
  check_readable(path);
  if (is_table(path)) return from_table(path, path.parent_path(), options, sought);
  if (extension_of(path) == ".npy") return {.values = open_npy(path, options)};
  if (!is_h5(path) && !is_image(path)) {
    if (extension_of(path).starts_with(".xls"))
      fail("{}: save it as .xlsx or as CSV UTF-8", path.string());
    if (auto images = list_image_arrays(path, options)) return {.images = std::move(*images)};
    return {.values = open_npz(path, options)};
  }
  refuse_columns(options, path.string());
  return {.images = {.schema = {.origin = path.string(), .merge_labels = options.merge_labels},
                     .rows = {.ids = {path.filename()}},
                     .paths = {path}}};
}

Input from_folder(const fs::path& path, const ReadOptions& options) {
  if (options.labels.empty()) return {.images = list_folder(path, options)};
  if (!is_table(options.labels))
    fail("{}: labels for a folder must be a table that names its files", options.labels.string());
  Input input = from_table(options.labels, path, options, Sought::files);
  const Rows& rows = input.images.rows;
  if (rows.labels.empty() && options.labelled && options.label_columns.empty() &&
      !rows.groups.empty())
    take_labels_from_folders(input.images, path);
  return input;
}

Input from_two_files(const fs::path& path, const ReadOptions& options, Sought sought) {
  const auto [own, second] = share_columns(options);
  Input input = from_file(path, own, sought);
  if (!input.values && is_h5(path))
    input.values = open_h5(std::exchange(input.images, {}), options);
  if (input.values) {
    input.values = with_labels(std::move(input.values), second);
  } else {
    add_labels(input.images, second);
  }
  return input;
}

void take_groups(ImageList& list, GroupRule rule) {
  rule.describe(list.schema);
  rule.apply(list.schema, list.rows, list.paths.size());
}

Input find(const fs::path& path, const ReadOptions& options, Sought sought) {
  const GroupRule rule(options);
  Input input = fs::is_directory(path)   ? from_folder(path, options)
                : options.labels.empty() ? from_file(path, options, sought)
                                         : from_two_files(path, options, sought);
  const bool sifts = options.labelled && !options.per;
  if (input.values) {
    auto rows = with_both_probabilities(std::move(input.values));
    return {.values = with_groups(
                sifts ? without_unlabelled(std::move(rows), options.single_label) : std::move(rows),
                rule)};
  }
  // Encoding needs no labels, and in a folder a file with none is more likely misplaced.
  const Rows& listed = input.images.rows;
  if (sifts && ((sought == Sought::anything && !listed.table_rows.empty()) ||
                (options.single_label && lists_findings(listed.labels))))
    leave_out_unlabelled(input.images, options.single_label);
  take_groups(input.images, rule);
  return input;
}

}  // namespace

Input find_input(const fs::path& path, const ReadOptions& options) {
  return find(path, options, Sought::anything);
}

bool lists_h5(const ImageList& files) { return std::ranges::any_of(files.paths, is_h5); }

Input open_listed(Input input, const ReadOptions& options) {
  if (!lists_h5(input.images)) return input;
  return {.values = open_h5(std::move(input.images), options)};
}

Input open_input(const fs::path& path, const ReadOptions& options) {
  return open_listed(find_input(path, options), options);
}

ImageList list_images(const fs::path& path, const ReadOptions& options) {
  Input input = find(path, options, Sought::files);
  if (input.values || lists_h5(input.images))
    fail("{}: it holds features or probabilities, not images, so there is nothing to encode",
         path.string());
  return std::move(input.images);
}

ImageList list_files(std::vector<fs::path> paths, const ReadOptions& options) {
  ImageList list{.schema = {.origin = "the images", .merge_labels = options.merge_labels},
                 .rows = {.ids = {paths.begin(), paths.end()}},
                 .paths = std::move(paths)};
  if (options.labels.empty()) {
    refuse_columns(options, list.schema.origin);
  } else {
    add_labels(list, share_columns(options).second);
  }
  take_groups(list, GroupRule(options));
  return list;
}

std::unique_ptr<RowSource> open_dataset(const fs::path& path, const ReadOptions& options) {
  Input input = open_input(path, options);
  if (!input.values)
    fail("{}: it lists images, which need an encoder to turn them into features", path.string());
  return std::move(input.values);
}

Dataset read_dataset(const fs::path& path, const ReadOptions& options) {
  return read_all(*open_dataset(path, options));
}

}  // namespace coverset
