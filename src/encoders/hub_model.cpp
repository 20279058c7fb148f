#include "encoders/hub_model.h"

#include <unistd.h>

#include <fstream>

#include "base/fail.h"
#include "encoders/helpers.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

fs::path link_to(const std::string& name) { return cache_folder() / "models" / name; }

void keep_link(const std::string& name, const fs::path& folder) {
  const fs::path link = link_to(name);
  const fs::path temporary = link.parent_path() / fmt::format(".{}", ::getpid());
  std::error_code failed;
  fs::create_directories(link.parent_path(), failed);
  fs::create_directory_symlink(folder, temporary, failed);
  fs::rename(temporary, link, failed);
  fs::remove(temporary, failed);
}

}  // namespace

std::optional<fs::path> last_download(const EncoderName& name) {
  if (!has_cache_folder()) return std::nullopt;
  for (const std::string& link : {name.with_revision(), name.model}) {
    std::error_code gone;
    fs::path folder = fs::canonical(link_to(link), gone);
    if (!gone && (link == name.with_revision() || folder.filename() == name.revision))
      return folder;
  }
  return std::nullopt;
}

fs::path download(const EncoderName& name) {
  const std::string asked = name.with_revision();
  Spool printed;
  run_helper(Helper::download, asked, {}, "downloading the encoder " + asked, {.output = &printed});
  std::string folder;
  std::getline(std::ifstream(fmt::format("/proc/self/fd/{}", printed.descriptor())), folder);
  if (const auto obstacle = prepare_cache_folder(); !obstacle) keep_link(asked, folder);
  return folder;
}

}  // namespace coverset
