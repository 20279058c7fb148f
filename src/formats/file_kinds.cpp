#include "formats/file_kinds.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "base/files.h"
#include "base/text.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

const std::initializer_list<std::string_view> tiff_endings{".tif", ".tiff", ".btf", ".tf2", ".tf8"};
const std::initializer_list<std::string_view> scanner_endings{".mrxs", ".scn", ".svs",
                                                              ".ndpi", ".bif", ".svslide"};

bool ends_in(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::find(extensions, extension_of(path)) != extensions.end();
}

bool is_named_as_other_image(const fs::path& path) {
  return ends_in(path, {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp"}) || is_tiff(path) ||
         is_scanned_slide(path);
}

}  // namespace

bool is_h5(const fs::path& path) { return ends_in(path, {".h5", ".hdf5"}); }

bool is_tiff(const fs::path& path) { return ends_in(path, tiff_endings); }

bool is_scanned_slide(const fs::path& path) { return ends_in(path, scanner_endings); }

std::optional<fs::path> slide_beside(fs::path path) {
  for (const auto endings : {scanner_endings, tiff_endings}) {
    for (const std::string_view ending : endings) {
      if (std::error_code absent; fs::exists(path.replace_extension(ending), absent)) return path;
    }
  }
  return std::nullopt;
}

bool is_dicom(const fs::path& path) {
  if (ends_in(path, {".dcm", ".dicom"})) return true;
  if (is_named_as_other_image(path) || why_unreadable(path)) return false;
  constexpr std::streamoff preamble = 128;
  std::array<char, 4> mark{};
  std::ifstream(path, std::ios::binary).seekg(preamble).read(mark.data(), mark.size());
  return std::string_view(mark.data(), mark.size()) == "DICM";
}

bool has_known_ending(const fs::path& name) {
  return is_named_as_other_image(name) || is_h5(name) ||
         ends_in(name, {".dcm", ".dicom", ".npy", ".npz", ".pt"});
}

bool is_image(const fs::path& path) { return is_named_as_other_image(path) || is_dicom(path); }

}  // namespace coverset
