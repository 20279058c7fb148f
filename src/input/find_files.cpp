#include "input/find_files.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/normal_forms.h"
#include "base/text.h"
#include "data/rows.h"
#include "formats/file_kinds.h"
#include "formats/folder_walk.h"
#include "grouping/name_fields.h"
#include "input/matcher.h"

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

/// Finds each file whatever its letter case, and without its ending or its first folders.
void find_by_name(ImageList& list, std::span<const std::string> names, const fs::path& root) {
  FolderWalk walk(root / ".");
  std::ranges::copy(walk.h5_files, std::back_inserter(walk.images));
  Matcher files(walk.images);
  bool said = false;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::vector<std::size_t> found = files.loose(names[i]);
    // A slide's features are named after it, but a picture of another kind may be a mask.
    std::erase_if(found, [&](std::size_t k) {
      return has_known_ending(names[i]) && !is_h5(walk.images[k]) &&
             extension_of(names[i]) != extension_of(walk.images[k]);
    });
    if (found.size() > 1) {
      fail(
          "{0}: {1:?} could be {2} or {3}. To say which folder is meant, give it as the data, with "
          "‹labels={0}›",
          list.schema.origin, names[i], (root / walk.images[found[0]]).string(),
          (root / walk.images[found[1]]).string());
    }
    if (found.empty()) continue;
    list.paths[i] = root / walk.images[found[0]];
    if (!std::exchange(said, true))
      warn(list.schema, fmt::format("its files are found by name, so {} is {}", names[i],
                                    list.paths[i].string()));
  }
}

}  // namespace

void walk_folder(ImageList& list, const fs::path& root) {
  FolderWalk found(root);
  if (found.images.empty()) found.images.swap(found.h5_files);
  if (found.images.empty())
    fail("{}: it holds no JPEG, PNG, TIFF, BMP, WebP or DICOM images, slides or .h5 files",
         root.string());
  std::set<std::string> bare(found.folders.begin(), found.folders.end());
  for (const std::string& id : found.images) {
    list.paths.push_back(root / id);
    bare.erase(id.substr(0, id.find('/')));
  }
  const auto say = [&](const std::string& text, const std::vector<std::string>& names) {
    if (!names.empty()) warn(list.schema, text + ": " + listed(names));
  };
  say("skipped, since they are not JPEG, PNG, TIFF, BMP, WebP, DICOM or slides", found.other_files);
  say("skipped, since there are images beside them", found.h5_files);
  say("these folders hold no images, so they are not classes", {bare.begin(), bare.end()});
  list.rows.ids = std::move(found.images);
  list.walked = true;
}

void find_files(ImageList& list, std::span<const std::string> names, const fs::path& root) {
  std::vector<std::string> written;
  for (const std::string& name : names) {
    written.push_back(is_file(root / name) ? name : with_slashes(name));
    list.paths.push_back(as_spelt_on_disk(root, written.back()));
  }
  if (std::ranges::any_of(list.paths, is_file)) return;
  for (const std::string& name : written) {
    const std::string prefix = foreign_prefix(name, root);
    if (prefix.empty()) continue;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (written[i].starts_with(prefix)) list.paths[i] = root / written[i].substr(prefix.size());
    }
    return warn(list.schema, "its paths are read without their leading " + prefix);
  }
  find_by_name(list, written, root);
}

void seek_paths(const Table& table, ColumnRoles& roles, const fs::path& root) {
  std::optional<std::set<std::string>> stems;
  const auto names_a_file = [&](const std::string& cell) {
    const fs::path path = root / with_slashes(cell);
    if (is_file(path)) return is_h5(path) || is_image(path);
    if (!stems) stems = stems_below(root);
    return stems->contains(group_key(without_known_ending(path.filename())));
  };
  for (std::size_t c = 0; c < table.columns().size() && !roles.path; ++c) {
    const Column& column = table.columns()[c];
    // Row numbers and measurements may match files such as 1.png by chance.
    if (c == roles.label || (column.is_numeric() && !roles.reserved.contains(c))) continue;
    const std::set<std::string> cells(column.sample.begin(), column.sample.end());
    if (2 * cells.size() > column.sample.size() &&
        2 * std::ranges::count_if(cells, names_a_file) > std::ssize(cells))
      roles.reserved.insert(roles.path.emplace(c));
  }
}

bool is_missing(const fs::path& path) {
  std::error_code absent;
  return !fs::exists(path, absent);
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
