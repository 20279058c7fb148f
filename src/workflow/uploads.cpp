#include "coverset/uploads.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "images/headers.h"
#include "images/survey.h"
#include "images/thumbnail.h"

namespace coverset {
namespace {

[[noreturn]] void fail_to_hold() {
  fail<Error>("an uploaded image cannot be held: {}", std::generic_category().message(errno));
}

/// Slides, and DICOM files with no preamble, are known by their endings.
std::string ending_for(const std::string& name, int descriptor) {
  std::array<char, 2> first{};
  const bool tiff = ::pread(descriptor, first.data(), first.size(), 0) == 2 &&
                    first[0] == first[1] && (first[0] == 'I' || first[0] == 'M');
  const std::string own = extension_of(name);
  return own == ".dcm" || own == ".dicom" ? ".dcm" : tiff ? ".tif" : "";
}

}  // namespace

Uploads::~Uploads() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
  for (const File& file : files_) ::close(file.descriptor);
}

void Uploads::add(std::string name) {
  const int descriptor = ::memfd_create("upload", MFD_CLOEXEC);
  if (descriptor < 0) fail_to_hold();
  files_.push_back({std::move(name), descriptor});
}

void Uploads::append(std::string_view bytes) {
  if (::write(files_.back().descriptor, bytes.data(), bytes.size()) != std::ssize(bytes))
    fail_to_hold();
}

ImageList Uploads::images() {
  if (!list_.paths.empty()) return list_;
  // The readers take paths. These are links in an empty folder, so no format finds another file.
  std::string folder = temporary_folder() / "coverset-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) fail_to_hold();
  folder_ = folder;
  ImageList list{.schema = {.origin = "the request"}};
  for (const auto& [name, descriptor] : files_) {
    const auto link = folder_ / fmt::format("{}{}", descriptor, ending_for(name, descriptor));
    std::filesystem::create_symlink(fmt::format("/proc/self/fd/{}", descriptor), link);
    if (holds_slides({.paths = {link}}, Slides::automatic))
      fail("the request: {} is a whole slide, which only `coverset predict` takes", name);
    list.paths.push_back(link);
    list.rows.ids.push_back(name);
  }
  fill_surveys(list, {});
  return list_ = list;
}

std::string Uploads::thumbnail() { return coverset::thumbnail(images(), 0); }

}  // namespace coverset
