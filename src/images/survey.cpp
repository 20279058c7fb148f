#include "images/survey.h"

#include "base/files.h"
#include "formats/file_kinds.h"
#include "images/dicom/entries.h"
#include "images/for_each_image.h"
#include "images/readers.h"
#include "images/tiles.h"
#include "images/vips/entries.h"

namespace coverset {
namespace {

/// Fills in what it can before a damaged file makes it throw.
void survey_file(const std::filesystem::path& path, Survey& survey) {
  using Kind = Survey::Kind;
  if (is_dicom(path)) {
    survey = {.kind = Kind::dicom, .deep = true};
    survey = load<DicomEntries>().survey_dicom(path);
    if (survey.kind == Kind::slide && load<VipsEntries>().is_lesser_part(path))
      survey.kind = Kind::slide_part;
    return;
  }
  if (is_slide(path)) survey.kind = Kind::slide;
  if (why_unreadable(path)) return;
  const Pixels header = read_image(path, {.header_only = true}).pixels;
  survey.deep = header.bits == 16;
  survey.pixels = header.width * header.height;
}

}  // namespace

std::vector<Survey> surveys_of(const ImageList& images, const Tick& tick) {
  const auto& paths = images.paths;
  if (images.surveys.size() == paths.size()) return images.surveys;
  std::vector<Survey> surveys(paths.size());
  // A file's frames stand together, and it is opened once.
  const auto repeats = [&](std::size_t i) { return i > 0 && paths[i] == paths[i - 1]; };
  for_each_image(paths.size(), tick, [&](std::size_t i) {
    if (images.pixels.empty() && !repeats(i)) survey_file(paths[i], surveys[i]);
  });
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (repeats(i)) surveys[i] = surveys[i - 1];
    if (!images.pixels.empty()) surveys[i].deep = images.pixels[i].bits == 16;
  }
  return surveys;
}

void fill_surveys(ImageList& images, const Tick& tick) {
  if (images.surveys.size() != images.paths.size()) images.surveys = surveys_of(images, tick);
}

}  // namespace coverset
