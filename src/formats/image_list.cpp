// Finds images and their labels, in class folders or a manifest.
#include <algorithm>
#include <array>

#include "coverset/formats.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/fail.h"
#include "data/files.h"
#include "data/text.h"
#include "formats/table.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

constexpr auto path_names =
    std::to_array<std::string_view>({"path", "imagepath", "filepath", "filename", "file", "image"});
constexpr auto id_names = std::to_array<std::string_view>({"id"});
constexpr auto source_names = std::to_array<std::string_view>({"source"});

bool is_image(const fs::path& path) {
  const std::string type = extension_of(path);
  return type == ".jpg" || type == ".jpeg" || type == ".png" || type == ".tif" || type == ".tiff";
}

bool is_table(const fs::path& path) {
  const std::string type = extension_of(path);
  return type == ".csv" || type == ".tsv" || type == ".txt";
}

class FolderWalk {
 public:
  explicit FolderWalk(const fs::path& root) : root_(root) { walk({}); }

  std::vector<std::string> images;  // Relative to the root, like the others.
  std::vector<std::string> other_files;
  std::vector<std::string> empty_folders;

 private:
  void walk(const fs::path& folder) {
    const fs::path real = fs::canonical(root_ / folder);
    if (std::ranges::find(ancestors_, real) != ancestors_.end()) {
      fail("{}: this link leads back to a folder above it", (root_ / folder).string());
    }
    ancestors_.push_back(real);
    for (const fs::directory_entry& entry : fs::directory_iterator(root_ / folder)) {
      const fs::path name = entry.path().filename();
      // What macOS, Windows and notebooks leave behind.
      if (name.native().starts_with('.') || name == "__MACOSX" || name == "Thumbs.db") continue;
      if (entry.is_directory()) {
        const std::size_t before = images.size();
        walk(folder / name);
        if (folder.empty() && images.size() == before) empty_folders.push_back(name);
      } else {
        (is_image(name) ? images : other_files).push_back(folder / name);
      }
      if (images.size() + other_files.size() > limits::rows) {
        fail("{}: it passes the limit of {} files", root_.string(), limits::rows);
      }
    }
    ancestors_.pop_back();
  }

  fs::path root_;
  std::vector<fs::path> ancestors_;
};

ImageList list_folder(const fs::path& root) {
  FolderWalk found(root);
  if (found.images.empty()) fail("{}: it holds no JPEG, PNG or TIFF images", root.string());
  ImageList list{.schema = {.origin = root.string()}};
  const auto warn = [&](std::string_view text, std::vector<std::string>& names) {
    std::ranges::sort(names);
    if (names.empty()) return;
    list.schema.warnings.push_back(fmt::format("{}: {}: {}", root.string(), text, listed(names)));
  };
  warn("skipped, since they are not named as JPEG, PNG or TIFF", found.other_files);
  warn("these folders hold no images, so they are not classes", found.empty_folders);

  std::ranges::sort(found.images);
  for (const std::string& id : found.images) {
    list.paths.push_back(root / id);
    const std::size_t slash = id.find('/');
    list.rows.labels.push_back(slash == std::string::npos ? "" : id.substr(0, slash));
    list.has_inner_folders = list.has_inner_folders || slash != id.rfind('/');
  }
  list.rows.ids = std::move(found.images);
  if (std::ranges::all_of(list.rows.labels, &std::string::empty)) list.rows.labels.clear();
  return list;
}

ImageList list_manifest(const fs::path& path) {
  const Table table(path, path_names);
  ImageList list{
      .schema = {.origin = path.string()},
      .rows = {.labels = table.column(label_column_names()),
               .groups = table.column(group_column_names()),
               .sources = table.column(source_names),
               .ids = table.column(table.find(id_names) ? Table::Names(id_names) : path_names),
               .table_rows = table.row_numbers()}};
  if (const auto name = table.find(group_column_names()); name && column_key(*name) != "group") {
    list.schema.warnings.push_back(
        fmt::format("{}: `{}` is taken as the group", path.string(), *name));
  }
  for (std::string& image : table.column(path_names)) {
    std::error_code ignored;
    if (!fs::exists(path.parent_path() / image, ignored)) std::ranges::replace(image, '\\', '/');
    list.paths.push_back(path.parent_path() / image);
  }
  if (std::ranges::all_of(list.rows.labels, &std::string::empty)) list.rows.labels.clear();
  return list;
}

}  // namespace

bool names_images(const fs::path& path) {
  return fs::is_directory(path) || is_table(path) || is_image(path);
}

ImageList list_images(const fs::path& path) {
  if (fs::is_directory(path)) return list_folder(path);
  check_readable(path);
  if (is_table(path)) return list_manifest(path);
  if (!is_image(path)) {
    fail("{}: it is not a folder, a .csv or .tsv manifest, or a JPEG, PNG or TIFF image",
         path.string());
  }
  return {.schema = {.origin = path.string()}, .rows = {.ids = {path.filename()}}, .paths = {path}};
}

}  // namespace coverset
