#include "input/path_columns.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "formats/file_kinds.h"
#include "grouping/name_fields.h"
#include "input/find_files.h"
#include "input/matcher.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

/// The bare names of the files or else the folders near the top of a folder, which may be a home.
std::set<std::string> names_below(const fs::path& root, bool of_folders) {
  constexpr int deepest = 4;
  constexpr std::size_t most_entries = 50'000;
  std::set<std::string> names;
  std::error_code ignored;
  fs::recursive_directory_iterator entry(root / ".",
                                         fs::directory_options::skip_permission_denied |
                                             fs::directory_options::follow_directory_symlink,
                                         ignored);
  for (std::size_t seen = 0; entry != fs::end(entry) && seen < most_entries;
       entry.increment(ignored), ++seen) {
    const fs::path name = entry->path().filename();
    if (entry.depth() >= deepest || name.native().starts_with('.'))
      entry.disable_recursion_pending();
    if (of_folders ? entry->is_directory(ignored) : is_h5(name) || is_image(entry->path()))
      names.insert(folded((of_folders ? name : name.stem()).string()));
  }
  return names;
}

/// The columns in which most cells differ and pass the test.
template <class Test>
std::vector<std::size_t> columns_that(const Table& table, const ColumnRoles& roles,
                                      const Test& test) {
  std::vector<std::size_t> found = every_index(table.columns().size());
  std::erase_if(found, [&](std::size_t c) {
    const Column& column = table.columns()[c];
    // Row numbers and measurements may match files such as 1.png by chance.
    if (c == roles.label || c == roles.path || (!roles.reserved.contains(c) && column.is_numeric()))
      return true;
    std::set<std::string> cells(column.sample.begin(), column.sample.end());
    cells.erase("");
    return 2 * cells.size() <= column.sample.size() ||
           2 * std::ranges::count_if(cells, test) <= std::ssize(cells);
  });
  return found;
}

/// As an image's id and its path do.
bool name_the_same_files(const Column& a, const Column& b) {
  return std::ranges::equal(a.sample, b.sample, [](const std::string& x, const std::string& y) {
    const bool two_kinds =
        has_known_ending(x) && has_known_ending(y) && extension_of(x) != extension_of(y);
    return x.empty() || y.empty() || (!two_kinds && !Matcher({&x, 1}).loose(y).empty());
  });
}

bool is_named_as_masks(const std::string& name) {
  const std::string key = column_key(name);
  return std::ranges::any_of(std::array{"mask", "seg", "annot", "label", "truth"},
                             [&](const char* word) { return key.find(word) != std::string::npos; });
}

void take_first(const Table& table, ColumnRoles& roles, std::vector<std::size_t> columns) {
  if (columns.empty()) return;
  const Column& first = table.columns()[columns[0]];
  std::erase_if(columns, [&](std::size_t c) {
    return &table.columns()[c] != &first && name_the_same_files(first, table.columns()[c]);
  });
  if (columns.size() > 1)
    fail("{}: several columns name files: {}. Name the one to read with ‹path_column›",
         table.origin(), listed(pick(table.names(), columns)));
  roles.reserved.insert(roles.path.emplace(columns[0]));
}

}  // namespace

void seek_paths(const Table& table, ColumnRoles& roles, const fs::path& root) {
  if (roles.path && (column_key(table.columns()[*roles.path].name) == "path" ||
                     table.columns()[*roles.path].holds_images))
    return;
  const auto is_there = [&](const std::string& cell) {
    const fs::path path = root / with_slashes(cell);
    return is_file(path) && (is_h5(path) || is_image(path));
  };
  std::vector<std::size_t> found = columns_that(table, roles, is_there);
  if (roles.path) {
    std::erase_if(found, [&](std::size_t c) { return is_named_as_masks(table.columns()[c].name); });
    found.insert(found.begin(), *roles.path);
  } else if (found.empty()) {
    std::optional<std::set<std::string>> stems;
    found = columns_that(table, roles, [&](const std::string& cell) {
      if (!stems) stems = names_below(root, false);
      const std::string stem = without_known_ending(fs::path(with_slashes(cell)).filename());
      return stems->contains(group_key(stem)) ||
             stems->contains(group_key(without_upload_prefix(stem)));
    });
    // Row numbers and patients' numbers may both match by chance, and then tell of no second file.
    if (found.size() > 1)
      found.erase(std::remove_if(found.begin() + 1, found.end(),
                                 [&](std::size_t c) { return table.columns()[c].is_numeric(); }),
                  found.end());
  }
  take_first(table, roles, std::move(found));
}

void seek_folders(const Table& table, ColumnRoles& roles, const fs::path& root) {
  std::optional<std::set<std::string>> folders;
  std::vector<std::size_t> found = columns_that(table, roles, [&](const std::string& cell) {
    if (!folders) folders = names_below(root, true);
    return folders->contains(
        folded(fs::path(with_slashes(cell) + '/').parent_path().filename().string()));
  });
  // A patient's folder holds those of the studies, which have the labels.
  if (found.size() > 1 && roles.group) std::erase(found, *roles.group);
  take_first(table, roles, std::move(found));
}

}  // namespace coverset
