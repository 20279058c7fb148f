#include "input/find_files.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/normal_forms.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/rows.h"
#include "formats/file_kinds.h"
#include "formats/folder_walk.h"
#include "formats/foreign_formats.h"
#include "grouping/name_fields.h"
#include "input/matcher.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

/// What comes before the root in a path from another machine, or from the folder above.
std::string foreign_prefix(const std::string& name, const fs::path& root) {
  const bool absolute =
      name.starts_with('/') || name.substr(std::min<std::size_t>(1, name.size())).starts_with(":/");
  const std::string top = name.substr(0, name.find('/'));
  const bool from_above = top == fs::weakly_canonical(fs::absolute(root / ".")).filename() ||
                          top.starts_with("CheXpert");
  for (std::size_t end = name.find('/'); end != std::string::npos && (absolute || from_above);
       end = absolute ? name.find('/', end + 1) : std::string::npos) {
    const std::string rest = name.substr(end + 1);
    if (!rest.empty() && rest[0] != '/' && !is_missing(root / rest)) return name.substr(0, end + 1);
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

[[noreturn]] void refuse_foreign(const fs::path& file) {
  fail("{}: {}", file.string(), describe_foreign(file).value_or(""));
}

/// Finds each name among the entries below `root`, whatever its letter case, and without its ending
/// or its first folders. Says whether it found any.
bool find_by_name(ImageList& list, std::span<const std::string> names,
                  std::span<const std::string> entries, const fs::path& root) {
  Matcher matcher(entries);
  std::unordered_map<std::size_t, std::size_t> takers;
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::vector<std::size_t> found = matcher.loose(names[i]);
    // A slide's features are named after it, but a picture of another kind may be a mask.
    std::erase_if(found, [&](std::size_t k) {
      return has_known_ending(names[i]) && !is_h5(entries[k]) &&
             extension_of(names[i]) != extension_of(entries[k]);
    });
    if (found.size() > 1) {
      fail(
          "{0}: {1:?} could be {2} or {3}. To say which folder is meant, give it as the data, with "
          "‹labels={0}›",
          list.schema.origin, names[i], (root / entries[found[0]]).string(),
          (root / entries[found[1]]).string());
    }
    if (found.empty()) continue;
    list.paths[i] = root / entries[found[0]];
    const std::vector<std::string>& written =
        list.rows.paths.empty() ? list.rows.ids : list.rows.paths;
    if (takers.empty())
      warn(list.schema, fmt::format("its files are found by name, so {} is {}", written[i],
                                    list.paths[i].string()));
    const std::size_t first = takers.try_emplace(found[0], i).first->second;
    if (group_key(written[first]) != group_key(written[i]))
      fail("{}: both {:?} and {:?} would be {}. Write each file's path as it is on the disk",
           locate(list.schema, list.rows, i), written[first], written[i], list.paths[i].string());
  }
  return !takers.empty();
}

/// Tries one way after another, until one finds any.
void search_below(ImageList& list, std::vector<std::string> names, const fs::path& root) {
  FolderWalk walk(root / ".");
  std::vector<std::string>& files = walk.images;
  std::ranges::copy(walk.h5_files, std::back_inserter(files));
  if (find_by_name(list, names, files, root)) return;
  std::vector<std::string> bare(names.size());
  std::ranges::transform(names, bare.begin(), without_upload_prefix);
  if (bare != names && find_by_name(list, bare, files, root)) return;
  if (!std::ranges::all_of(list.paths, is_missing)) return;

  std::erase_if(walk.other_files, [](const auto& name) { return !describe_foreign(name); });
  std::vector<std::string> stems(walk.other_files.size());
  std::ranges::transform(walk.other_files, stems.begin(), without_foreign_ending);
  Matcher foreign(stems);
  for (const std::string& name : names) {
    for (const std::size_t k : foreign.loose(without_foreign_ending(name)))
      refuse_foreign(root / walk.other_files[k]);
  }
  std::set<std::string> folders;
  for (fs::path file : files) {
    while (!(file = file.parent_path()).empty() && folders.insert(file).second) {
    }
  }
  for (std::string& name : names) name.erase(name.find_last_not_of('/') + 1);
  find_by_name(list, names, std::vector(folders.begin(), folders.end()), root);
}

/// Its images or, if it has none, its .h5 files.
std::vector<std::string> take_files(FolderWalk& walk, const fs::path& folder,
                                    const std::string& where) {
  if (!walk.images.empty() || !walk.h5_files.empty())
    return std::exchange(walk.images.empty() ? walk.h5_files : walk.images, {});
  for (const std::string& name : walk.other_files) {
    if (describe_foreign(name) && !is_document(name)) refuse_foreign(folder / name);
  }
  fail("{}: it holds no JPEG, PNG, TIFF, BMP, WebP or DICOM images, slides or .h5 files", where);
}

}  // namespace

void walk_folder(ImageList& list, const fs::path& root) {
  FolderWalk found(root);
  list.rows.ids = take_files(found, root, root.string());
  std::set<std::string> bare(found.folders.begin(), found.folders.end());
  for (const std::string& id : list.rows.ids) {
    list.paths.push_back(root / id);
    bare.erase(id.substr(0, id.find('/')));
  }
  const auto say = [&](const std::string& text, const std::vector<std::string>& names) {
    if (!names.empty()) warn(list.schema, text + ": " + listed(names));
  };
  say("skipped, since they are not JPEG, PNG, TIFF, BMP, WebP, DICOM or slides", found.other_files);
  say("skipped, since there are images beside them", found.h5_files);
  say("these folders hold no images, so they are not classes", {bare.begin(), bare.end()});
  list.walked = true;
}

void find_files(ImageList& list, std::span<const std::string> names, const fs::path& root) {
  std::vector<std::string> written;
  for (const std::string& name : names) {
    written.push_back(is_file(root / name) ? name : with_slashes(name));
    list.paths.push_back(as_spelt_on_disk(root, written.back()));
  }
  const auto is_foreign = [](const fs::path& path) {
    return describe_foreign(path) && !is_dicom(path);
  };
  if (std::ranges::any_of(list.paths, is_file)) {
    if (std::ranges::all_of(list.paths, is_foreign))
      refuse_foreign(*std::ranges::find_if(list.paths, is_file));
    return;
  }
  for (const std::string& name : written) {
    const std::string prefix = foreign_prefix(name, root);
    if (prefix.empty()) continue;
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (written[i].starts_with(prefix)) list.paths[i] = root / written[i].substr(prefix.size());
    }
    return warn(list.schema, "its paths are read without their leading " + prefix);
  }
  search_below(list, std::move(written), root);
}

bool open_folders(ImageList& list) {
  std::vector<std::size_t> parents;
  std::vector<std::string> inner;  // Each file's path within its row's folder, if it has one.
  const Rows& rows = list.rows;
  for (std::size_t i = 0; i < list.paths.size(); ++i) {
    const fs::path& path = list.paths[i];
    std::error_code absent;
    // An empty cell would stand for the table's whole folder.
    if (!(rows.paths.empty() ? rows.ids : rows.paths)[i].empty() && is_directory(path, absent)) {
      FolderWalk walk(path);
      std::ranges::move(take_files(walk, path, locate(list.schema, rows, i) + ", " + path.string()),
                        std::back_inserter(inner));
      list.walked = true;
    } else {
      inner.emplace_back();
    }
    parents.resize(inner.size(), i);
    if (inner.size() > limits::rows)
      fail("{}: it exceeds the limit of {} files", list.schema.origin, limits::rows);
  }
  if (!list.walked) return false;
  keep(list, parents);
  Rows& files = list.rows;
  files.groups.resize(parents.size());
  bool grouped = false;
  for (std::size_t i = 0; i < parents.size(); ++i) {
    if (inner[i].empty()) continue;
    list.paths[i] /= inner[i];
    const bool has_group = !files.groups[i].empty();
    grouped = grouped || !has_group;
    for (auto* const names : {&files.ids, &files.paths}) {
      if (names->empty()) continue;
      const std::string folder = fs::path(with_slashes((*names)[i]) + '/').lexically_normal();
      (*names)[i] = folder + inner[i];
      if (!has_group) files.groups[i] = folder;
    }
  }
  return grouped;
}

bool is_file(const fs::path& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

std::string without_upload_prefix(std::string name) {
  // Label Studio serves a local file at ?d=PATH, and stores an upload under 8 hex digits.
  static const RE2 prefix(R"(^.*\?d=|^(?:.*/)?[0-9a-f]{8}-)");
  RE2::Replace(&name, prefix, "");
  return name;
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
          ? "‹skip_missing› leaves those rows out"_marked
          : "If they are in another folder, give that as the data, and the table with ‹labels›. If "
            "the table holds the features itself, name them with ‹feature_columns›"_marked);
}

}  // namespace coverset
