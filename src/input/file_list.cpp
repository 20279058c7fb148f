#include "input/file_list.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "data/rows.h"
#include "formats/folder_walk.h"
#include "grouping/name_fields.h"
#include "input/find_files.h"
#include "input/label_checks.h"
#include "input/table_rows.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

bool is_missing(const fs::path& path) {
  std::error_code absent;
  return !fs::exists(path, absent);
}

void refuse_splits(const fs::path& root, const std::set<std::string>& classes) {
  std::vector<std::string> splits;
  std::ranges::copy_if(classes, std::back_inserter(splits), is_split);
  const auto training =
      std::ranges::find_if(splits, [](const auto& x) { return folded(x).starts_with("train"); });
  if (training == splits.end() || (splits.size() == 1 && classes.size() > 1)) return;
  fail(
      "{}: its folders {} look like parts of a data set, and not like classes. Give one, such as "
      "{}",
      root.string(), listed(splits), (root / *training).string());
}

void skip_missing(ImageList& list) {
  auto present = every_index(list.paths.size());
  std::erase_if(present, [&](std::size_t i) { return is_missing(list.paths[i]); });
  if (present.empty()) throw InputError(describe_missing(list).value_or(""));
  if (present.size() == list.paths.size()) return;
  list.schema.warnings.push_back(
      fmt::format("{}: {} of {} rows are left out, since their files are missing",
                  list.schema.origin, list.paths.size() - present.size(), list.paths.size()));
  list.rows = select(list.rows, present);
  list.paths = pick(list.paths, present);
}

}  // namespace

ImageList list_folder(const fs::path& root, const ReadOptions& options) {
  FolderWalk found(root);
  if (found.images.empty()) found.images.swap(found.h5_files);
  if (found.images.empty())
    fail("{}: it holds no JPEG, PNG, TIFF, BMP, WebP or DICOM images, slides or .h5 files",
         root.string());
  refuse_columns(options, root.string());
  ImageList list{.schema = {.origin = root.string(), .merge_labels = options.merge_labels}};
  for (const std::string& id : found.images) {
    list.paths.push_back(root / id);
    const std::size_t slash = id.find('/');
    list.rows.labels.push_back(slash == std::string::npos ? "" : id.substr(0, slash));
  }
  const auto warn = [&](std::string_view text, const std::vector<std::string>& names) {
    if (!names.empty())
      list.schema.warnings.push_back(fmt::format("{}: {}: {}", root.string(), text, listed(names)));
  };
  const std::set<std::string> classes(list.rows.labels.begin(), list.rows.labels.end());
  if (options.labelled && options.label_columns.empty()) refuse_splits(root, classes);
  std::erase_if(found.folders, [&](const std::string& name) { return classes.contains(name); });
  warn("skipped, since they are not JPEG, PNG, TIFF, BMP, WebP, DICOM or slides",
       found.other_files);
  warn("skipped, since there are images beside them", found.h5_files);
  warn("these folders hold no images, so they are not classes", found.folders);
  list.rows.ids = std::move(found.images);
  // New images are often in folders by day, site or patient.
  const NameIndex expected(options.expected_classes);
  const bool are_classes = std::ranges::any_of(classes, [&](const std::string& name) {
    return options.labelled || options.expected_classes.empty() ? !name.empty()
                                                                : expected.find(name).has_value();
  });
  if (!are_classes || !options.label_columns.empty()) list.rows.labels.clear();
  return list;
}

ImageList list_manifest(Table& table, ColumnRoles roles, Schema schema, const fs::path& root,
                        const ReadOptions& options) {
  if (!roles.path) roles.path = find_file_names(table.names(), schema.origin);
  if (!roles.path) {
    fail(
        "{}: it has no `path` column, and no columns of features. Name them with ‹path_column› or "
        "‹feature_columns›. It has: {}",
        schema.origin, listed(table.names()));
  }
  if (!roles.id && options.id_column.empty()) roles.id = roles.path;
  auto [rows, names, labelled] = read_listing(table, roles, options, schema);
  if (labelled) {
    rows = select(rows, *labelled);
    names = pick(names, *labelled);
  }
  if (rows.ids.empty()) {
    for (std::size_t i = 0; i < names.size(); ++i) rows.ids.push_back(std::to_string(i));
  }
  if (names != rows.ids) rows.paths = names;
  ImageList list{.schema = std::move(schema), .rows = std::move(rows)};
  list.paths = find_files(names, root, list.schema);
  if (options.skip_missing) skip_missing(list);
  if (options.labelled || options.expects_findings) join_rows_of_a_file(list);
  return list;
}

void take_labels_from_folders(ImageList& list, const fs::path& root) {
  std::vector<std::string> labels;
  for (const fs::path& path : list.paths) {
    const fs::path folders = path.lexically_relative(root).parent_path();
    if (folders.empty() || *folders.begin() == "..") return;
    labels.push_back(*folders.begin());
  }
  if (std::set(labels.begin(), labels.end()).size() > 1) list.rows.labels = std::move(labels);
}

std::optional<std::string> describe_missing(const ImageList& images) {
  constexpr std::size_t most_lines = 50;
  std::string lines;
  std::size_t count = 0;
  for (std::size_t i = 0; i < images.paths.size(); ++i) {
    if (!is_missing(images.paths[i]) || ++count > most_lines) continue;
    lines += fmt::format("\n  {}: No such file: {}", locate(images.schema, images.rows, i),
                         images.paths[i].string());
  }
  if (count == 0) return std::nullopt;
  if (count > most_lines) lines += fmt::format("\n  and {} more", count - most_lines);
  return fmt::format(
      "{} of {} files are missing:{}\n{}", count, images.paths.size(), lines,
      count < images.paths.size()
          ? "‹skip_missing› leaves those rows out"
          : "If they are in another folder, give that as the data, and the table with ‹labels›. If "
            "the table holds the features itself, name them with ‹feature_columns›");
}

}  // namespace coverset
