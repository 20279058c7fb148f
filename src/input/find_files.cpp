#include "input/find_files.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/normal_forms.h"
#include "base/text.h"
#include "formats/file_kinds.h"
#include "formats/folder_walk.h"
#include "grouping/name_fields.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

/// What comes before the root in a path from another machine, or from the folder above.
std::string foreign_prefix(const std::string& name, const fs::path& root) {
  const bool absolute =
      name.starts_with('/') || name.substr(std::min<std::size_t>(1, name.size())).starts_with(":/");
  const std::string top = name.substr(0, name.find('/'));
  const bool from_above = top == fs::weakly_canonical(fs::absolute(root / ".")).filename() ||
                          top.starts_with("CheXpert");
  for (std::size_t end = name.find('/'); end != std::string::npos && (absolute || from_above);
       end = absolute ? name.find('/', end + 1) : std::string::npos) {
    if (name[end + 1] != '/' && is_file(root / name.substr(end + 1)))
      return name.substr(0, end + 1);
  }
  return {};
}

/// Finds a file whatever its letter case, and without its extension or its first folders.
class FileIndex {
 public:
  explicit FileIndex(const fs::path& root) : root_(root), walk_(root / ".") {
    for (const auto* const files : {&walk_.h5_files, &walk_.images}) {
      for (const std::string& file : *files) {
        std::set<std::string> keys;
        for (const std::string& name :
             {folded(file), folded(fs::path(file).replace_extension().string())}) {
          for (std::size_t at = 0; at < name.size();
               at = std::min(name.find('/', at), name.size()) + 1)
            keys.insert(name.substr(at));
        }
        for (const std::string& key : keys) files_.emplace(key, file);
      }
    }
  }

  std::optional<fs::path> find(const std::string& name, const std::string& origin) const {
    auto [first, end] = files_.equal_range(group_key(name));
    // A slide's features are named after it.
    for (const std::string_view ending : {".h5", ".hdf5"}) {
      if (first == end && (is_scanned_slide(name) || is_tiff(name)))
        std::tie(first, end) =
            files_.equal_range(folded(fs::path(name).replace_extension(ending).string()));
    }
    if (first == end) return std::nullopt;
    if (std::next(first) != end) {
      fail(
          "{0}: {1:?} could be {2} or {3}. To say which folder is meant, give it as the data, with "
          "‹labels={0}›",
          origin, name, (root_ / first->second).string(),
          (root_ / std::next(first)->second).string());
    }
    return root_ / first->second;
  }

 private:
  fs::path root_;
  FolderWalk walk_;
  std::multimap<std::string, std::string_view> files_;
};

/// macOS spells an accented letter with other code points than a spreadsheet does.
fs::path as_spelt_on_disk(const fs::path& root, const std::string& name) {
  fs::path path = root / name;
  if (std::ranges::all_of(name, [](unsigned char c) { return c < 128; }) || is_file(path))
    return path;
  for (const std::string& form : normal_forms(name)) {
    if (is_file(root / form)) return root / form;
  }
  return path;
}

/// The bare names of the images, slides and .h5 files near the top of a folder, which may be a
/// home.
std::set<std::string> stems_below(const fs::path& root) {
  constexpr int deepest = 4;
  constexpr std::size_t most_entries = 50'000;
  std::set<std::string> stems;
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
    if (is_h5(name) || is_image(entry->path())) stems.insert(folded(name.stem().string()));
  }
  return stems;
}

}  // namespace

std::optional<std::size_t> column_of_files(std::span<const Column> columns,
                                           std::span<const std::size_t> candidates,
                                           const fs::path& root) {
  std::optional<std::set<std::string>> stems;
  const auto names_a_file = [&](const std::string& cell) {
    const fs::path path = root / with_slashes(cell);
    if (is_file(path)) return is_h5(path) || is_image(path);
    if (!stems) stems = stems_below(root);
    return stems->contains(group_key(cell)) || stems->contains(folded(path.stem().string()));
  };
  for (const std::size_t c : candidates) {
    const std::set<std::string> cells(columns[c].sample.begin(), columns[c].sample.end());
    if (2 * cells.size() > columns[c].sample.size() &&
        2 * std::ranges::count_if(cells, names_a_file) > std::ssize(cells))
      return c;
  }
  return std::nullopt;
}

std::vector<fs::path> find_files(std::span<const std::string> names, const fs::path& root,
                                 Schema& schema) {
  std::vector<fs::path> paths;
  std::vector<std::string> written;
  for (const std::string& name : names) {
    written.push_back(is_file(root / name) ? name : with_slashes(name));
    paths.push_back(as_spelt_on_disk(root, written.back()));
  }
  if (std::ranges::any_of(paths, is_file)) return paths;

  for (const std::string& name : written) {
    const std::string prefix = foreign_prefix(name, root);
    if (prefix.empty()) continue;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      if (written[i].starts_with(prefix)) paths[i] = root / written[i].substr(prefix.size());
    }
    schema.warnings.push_back(
        fmt::format("{}: its paths are read without their leading {}", schema.origin, prefix));
    return paths;
  }

  const FileIndex index(root);
  bool said = false;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const auto found = index.find(written[i], schema.origin);
    if (!found) continue;
    paths[i] = *found;
    if (std::exchange(said, true)) continue;
    schema.warnings.push_back(fmt::format("{}: its files are found by name, so {} is {}",
                                          schema.origin, names[i], found->string()));
  }
  return paths;
}

}  // namespace coverset
