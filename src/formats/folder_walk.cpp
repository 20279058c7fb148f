#include "formats/folder_walk.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "formats/file_kinds.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

void walk(const fs::path& root, const fs::path& folder, std::vector<fs::path>& ancestors,
          FolderWalk& found) {
  const fs::path real = fs::canonical(root / folder);
  if (std::ranges::find(ancestors, real) != ancestors.end()) {
    fail("{}: this link leads back to a folder above it", (root / folder).string());
  }
  ancestors.push_back(real);
  for (const fs::directory_entry& entry : fs::directory_iterator(root / folder)) {
    const fs::path name = entry.path().filename();
    // What macOS, Windows, network drives, notebooks and scanners leave behind.
    if (name.native().starts_with('.') || name == "__MACOSX" || name == "Thumbs.db" ||
        name == "DICOMDIR" || name == "@eaDir" || name == "#recycle" || name == "@Recycle" ||
        name == "$RECYCLE.BIN")
      continue;
    if (entry.is_directory()) {
      // A MIRAX slide keeps its pixels in a folder beside it.
      if (fs::exists(entry.path() / "Slidedat.ini")) continue;
      if (folder.empty()) found.folders.push_back(name);
      walk(root, folder / name, ancestors, found);
    } else if (is_h5(name)) {
      found.h5_files.push_back(folder / name);
    } else {
      (is_image(entry.path()) ? found.images : found.other_files).push_back(folder / name);
    }
    if (found.images.size() + found.h5_files.size() + found.other_files.size() > limits::rows) {
      fail("{}: it exceeds the limit of {} files", root.string(), limits::rows);
    }
  }
  ancestors.pop_back();
}

}  // namespace

FolderWalk::FolderWalk(const fs::path& root) {
  std::vector<fs::path> ancestors;
  walk(root, {}, ancestors, *this);
  for (auto* const names : {&images, &h5_files, &other_files, &folders}) std::ranges::sort(*names);
}

}  // namespace coverset
