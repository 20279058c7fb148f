#include "formats/file_kinds.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "data/files.h"
#include "data/text.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

bool ends_in(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::find(extensions, extension_of(path)) != extensions.end();
}

bool is_named_as_other_image(const fs::path& path) {
  return ends_in(path, {".jpg", ".jpeg", ".png"}) || is_tiff(path) || is_scanned_slide(path);
}

}  // namespace

bool is_h5(const fs::path& path) { return ends_in(path, {".h5", ".hdf5"}); }

bool is_tiff(const fs::path& path) { return ends_in(path, {".tif", ".tiff"}); }

bool is_scanned_slide(const fs::path& path) {
  return ends_in(path, {".svs", ".ndpi", ".mrxs", ".scn", ".bif", ".svslide"});
}

bool is_dicom(const fs::path& path) {
  if (ends_in(path, {".dcm", ".dicom"})) return true;
  if (is_named_as_other_image(path) || why_unreadable(path)) return false;
  constexpr std::streamoff preamble = 128;
  std::array<char, 4> mark{};
  std::ifstream(path, std::ios::binary).seekg(preamble).read(mark.data(), mark.size());
  return std::string_view(mark.data(), mark.size()) == "DICM";
}

bool is_image(const fs::path& path) { return is_named_as_other_image(path) || is_dicom(path); }

}  // namespace coverset
