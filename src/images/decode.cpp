#include <array>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/file_kinds.h"
#include "formats/image_arrays.h"
#include "formats/tables/entries.h"
#include "formats/tables/table.h"
#include "images/dicom/entries.h"
#include "images/readers.h"

namespace coverset {
namespace {

Picture upright(Picture picture, int orientation) {
  constexpr std::array<std::size_t, 8> views{0, 4, 1, 5, 7, 2, 6, 3};
  if (orientation < 2 || orientation > 8) return picture;
  return view_of(picture, views[orientation - 1]);
}

Picture decode_file(const std::filesystem::path& path, std::optional<std::size_t> frame,
                    std::optional<std::size_t> sufficient_side, std::size_t pixel_rules) {
  if (is_dicom(path)) return load<DicomEntries>().decode_dicom(path, frame, pixel_rules);
  const auto [pixels, orientation] = read_image(path, {.sufficient_side = sufficient_side});
  return upright(picture_of(pixels, pixel_rules), orientation);
}

/// The readers take paths, so the bytes go through a nameless file.
Picture decode_bytes(std::string_view bytes, std::optional<std::size_t> sufficient_side,
                     std::size_t pixel_rules) {
  Spool file;
  file.append(bytes);
  const std::filesystem::path path = fmt::format("/proc/self/fd/{}", file.descriptor());
  if (is_dicom(path))
    fail(
        "it is DICOM, whose patient and frames are read only from a file of its own. Save it as "
        "one");
  return decode_file(path, {}, sufficient_side, pixel_rules);
}

}  // namespace

Picture decode(const std::filesystem::path& path, std::optional<std::size_t> frame,
               std::optional<std::size_t> sufficient_side, std::size_t pixel_rules) {
  if (const auto reason = why_unreadable(path)) throw InputError(*reason);
  if (extension_of(path) != ".npz" && !is_parquet(path))
    return decode_file(path, frame, sufficient_side, pixel_rules);
  if (!frame) throw InputError("it holds many images, so it must be given on its own");
  if (is_parquet(path))
    return decode_bytes(load<TableEntries>().read_parquet_image(path, *frame), sufficient_side,
                        pixel_rules);
  auto [width, height, rgb] = read_array_picture(path, *frame);
  return {{width, height}, std::move(rgb)};
}

std::optional<std::size_t> frame_of(const ImageList& images, std::size_t image) {
  return images.frames.empty() ? std::nullopt : images.frames[image];
}

Picture decode(const ImageList& images, std::size_t image,
               std::optional<std::size_t> sufficient_side) {
  if (images.pixels.empty())
    return decode(images.paths.at(image), frame_of(images, image), sufficient_side,
                  images.pixel_rules);
  return picture_of(images.pixels.at(image), images.pixel_rules);
}

}  // namespace coverset
