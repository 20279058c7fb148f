#include "formats/find_files.h"

#include <algorithm>
#include <map>
#include <set>

#include "data/fail.h"
#include "data/text.h"
#include "formats/folder_walk.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

std::string with_slashes(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return name;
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

/// Finds a file whatever its letter case, and without its extension or its folders.
class FileIndex {
 public:
  explicit FileIndex(const fs::path& root) : root_(root), walk_(root / ".") {
    for (const auto* const files : {&walk_.h5_files, &walk_.images}) {
      for (const std::string& file : *files) {
        const fs::path stem = fs::path(file).replace_extension();
        for (const std::string& key : std::set{folded(file), folded(stem.string()),
                                               folded(fs::path(file).filename().string()),
                                               folded(stem.filename().string())}) {
          files_.emplace(key, file);
        }
      }
    }
  }

  std::optional<fs::path> find(const std::string& name, const std::string& origin) const {
    const auto [first, end] = files_.equal_range(folded(name));
    if (first == end) return std::nullopt;
    if (std::next(first) != end) {
      fail(
          "{0}: {1:?} could be {2} or {3}. To say which folder is meant, give it as the data, with "
          "--labels {0}",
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

}  // namespace

std::vector<fs::path> find_files(std::span<const std::string> names, const fs::path& root,
                                 Schema& schema) {
  std::vector<fs::path> paths;
  std::vector<std::string> written;
  for (const std::string& name : names) {
    written.push_back(is_file(root / name) ? name : with_slashes(name));
    paths.push_back(root / written.back());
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
