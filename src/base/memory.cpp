#include "base/memory.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

namespace coverset {
namespace {

namespace fs = std::filesystem;

bool lists_memory(const std::string& names) {
  return (',' + names + ',').find(",memory,") != names.npos;
}

/// Each line is number:controllers:path, and version 2 names no controllers.
std::optional<fs::path> own_group(const fs::path& process, bool is_version_2) {
  std::ifstream file(process / "cgroup");
  for (std::string number, controllers, path; std::getline(file, number, ':') &&
                                              std::getline(file, controllers, ':') &&
                                              std::getline(file, path);) {
    if (is_version_2 ? controllers.empty() : lists_memory(controllers)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::size_t control_group_limit(const fs::path& process) {
  std::size_t least = SIZE_MAX;
  std::ifstream mounts(process / "mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::string skipped, top, folder, type, options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> top >> folder;
    std::istringstream(line.substr(line.find(" - ") + 1)) >> skipped >> type >> skipped >> options;
    const bool is_version_2 = type == "cgroup2";
    if (!is_version_2 && !(type == "cgroup" && lists_memory(options))) continue;
    const std::optional<fs::path> group = own_group(process, is_version_2);
    // A container has only its own part of the tree mounted.
    const fs::path below = group ? group->lexically_relative(top) : "..";
    if (below.string().starts_with("..")) continue;
    for (fs::path level = below;; level = level.parent_path()) {
      std::ifstream file(folder / level / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
      if (std::size_t limit = 0; file >> limit) least = std::min(least, limit);
      if (level.empty()) break;
    }
  }
  return least;
}

std::size_t memory_limit() {
  auto limit = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  // Once, since a comparison asks for each of its thousands of fits.
  static const std::size_t of_group = control_group_limit("/proc/self");
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit own{}; ::getrlimit(resource, &own) == 0)
      limit = std::min<std::size_t>(limit, own.rlim_cur);
  }
  return std::min(limit, of_group);
}

}  // namespace coverset
