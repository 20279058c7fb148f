// What can be learnt of images before they are encoded: patients, frames, tissue and damage.
#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/rows.h"
#include "formats/file_kinds.h"
#include "formats/slide_rows.h"
#include "images/dicom/dicom.h"
#include "images/for_each_image.h"
#include "images/headers.h"
#include "images/readers.h"
#include "images/tiles.h"
#include "input/find_files.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;
using Kind = Survey::Kind;

/// Fills in what it can before a damaged file makes it throw.
void survey_file(const fs::path& path, Survey& survey) {
  if (is_dicom(path)) {
    survey = {.kind = Kind::dicom, .deep = true};
    survey = survey_dicom(path);
    if (survey.kind == Kind::slide && is_lesser_part(path)) survey.kind = Kind::slide_part;
    return;
  }
  if (is_slide(path)) survey.kind = Kind::slide;
  survey.deep = !why_unreadable(path) && read_image(path, {.header_only = true}).pixels.bits == 16;
}

/// The list's own, if it has them. Unreadable files are reported when they are decoded.
std::vector<Survey> surveys_of(const ImageList& images, const Tick& tick = {}) {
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

void warn(ImageList& images, const std::string& text) {
  images.schema.warnings.push_back(images.schema.origin + ": " + text);
}

/// Each file's patient, as HL7 writes an id with its issuer. An id that some file gives with no
/// issuer could be anyone's, so it is one patient throughout.
std::vector<std::string> patients_of(const ImageList& images) {
  std::set<std::string> bare;
  for (const Survey& file : images.surveys) {
    if (file.issuer.empty()) bare.insert(group_key(file.patient));
  }
  const bool by_bytes = images.pixel_rules == 1;  // As what was fitted under those knows them.
  std::vector<std::string> patients;
  for (const Survey& file : images.surveys) {
    patients.push_back((by_bytes ? file.patient_bytes : file.patient) + file.study);
    if (!by_bytes && !file.issuer.empty() && !bare.contains(group_key(file.patient)))
      patients.back() += "^^^" + file.issuer;
  }
  return patients;
}

/// A manifest's groups stand. Its empty cells, and a folder's images, get the patient.
void take_patients(ImageList& images) {
  std::vector<std::string>& groups = images.rows.groups;
  groups.resize(images.paths.size());
  std::map<std::string, std::string> group_of_patient;
  const std::vector<std::string> patients = patients_of(images);
  std::size_t taken = 0;
  std::size_t undecoded = 0;
  std::size_t nameless = 0;
  bool parted = false;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (images.surveys[i].frames == 0) continue;
    if (groups[i].empty()) {
      groups[i] = patients[i];
      if (!images.surveys[i].decoded && images.pixel_rules != 1) ++undecoded;
      ++(groups[i].empty() ? nameless : taken);
    }
    if (patients[i].empty()) continue;
    const std::string group = group_key(groups[i]);
    if (group_of_patient.try_emplace(patients[i], group).first->second != group) parted = true;
  }
  if (taken > 0) {
    warn(images,
         fmt::format("DICOM's PatientID is taken as the group, which gives {} for {} files. If "
                     "anonymising has changed it, give a manifest with a `group` column",
                     group_of_patient.size(), taken));
  }
  if (nameless > 0)
    warn(images, fmt::format("{} DICOM files name no patient or study, so each is its own group",
                             nameless));
  if (undecoded > 0) {
    warn(images, fmt::format("{} DICOM files have a PatientID or an issuer that is not in their "
                             "character set, so it matches only the same bytes",
                             undecoded));
  }
  if (parted) {
    warn(images,
         "files with one PatientID are in different groups. If they are one patient, the guarantee "
         "needs them in one; ‹group_column=none› uses the PatientID");
  }
  if (std::ranges::all_of(groups, &std::string::empty)) groups.clear();
}

void choose_frames(ImageList& images, const std::string& choice) {
  std::vector<std::size_t> parents;
  std::vector<std::optional<std::size_t>> chosen;
  for (std::size_t i = 0; i < images.paths.size(); ++i) {
    const std::size_t frames = images.surveys[i].frames;
    const bool every = choice == "all" && frames > 1;
    const auto number = parse_number(choice);
    const std::size_t one =
        number && frames > 1 ? static_cast<std::size_t>(*number) - 1 : frames / 2;
    for (std::size_t frame = every ? 0 : one; frame < (every ? frames : one + 1); ++frame) {
      parents.push_back(i);
      chosen.emplace_back(frame);
    }
    if (parents.size() > limits::rows)
      fail("{}: it exceeds the limit of {} frames", images.schema.origin, limits::rows);
  }
  const bool repeated = parents.size() > images.paths.size();
  keep(images, parents);
  images.frames = std::move(chosen);
  if (repeated) images.rows.groups.resize(parents.size());
  for (std::size_t i = 0; repeated && i < parents.size(); ++i) {
    if (images.surveys[i].frames <= 1) continue;
    if (images.rows.groups[i].empty()) images.rows.groups[i] = images.rows.ids.at(i);
    images.rows.ids.at(i) += fmt::format(":{}", images.frames[i].value_or(0) + 1);
  }
}

void find_tiles(ImageList& images, const ImageOptions& options, const Tick& tick) {
  images.slides.resize(images.paths.size());
  refuse_problems(images, for_each_image(images.paths.size(), tick, [&](std::size_t i) {
                    images.slides[i] = std::make_shared<TileGrid>(
                        open_slide(images.paths[i])->find_tissue(options));
                  }));
  images.schema.tiled = true;
  images.schema.provenance.tiling = options.tiling;
  std::vector<std::string> bare;
  for (std::size_t i = 0; i < images.slides.size(); ++i) {
    if (!images.slides[i]->corners.empty()) continue;
    bare.push_back(images.rows.id(i));
    images.schema.bare_slides.push_back(SlideRows::bare(images, i));
  }
  if (!bare.empty())
    warn(images, "no tissue was found on " + listed(bare) + ". ‹tissue=0› keeps every tile");
}

}  // namespace

void skip_non_images(ImageList& images, const ReadOptions& /*options*/, const Tick& tick) {
  images.surveys = surveys_of(images, tick);
  if (!images.walked) return;  // A file that the user names is meant.
  std::vector<std::size_t> kept;
  std::vector<std::string> skipped;
  for (std::size_t i = 0; i < images.paths.size(); ++i) {
    const Kind kind = images.surveys[i].kind;
    const bool other = kind == Kind::not_an_image || kind == Kind::slide_part;
    other ? skipped.push_back(images.rows.id(i)) : kept.push_back(i);
  }
  if (skipped.empty()) return;
  constexpr std::string_view what =
      "reports, masks, dose grids or the like, and not images, or are a slide's overviews and "
      "smaller levels";
  if (kept.empty()) fail("{}: all its DICOM files are {}", images.schema.origin, what);
  warn(images, fmt::format("{} DICOM files are skipped, since they are {}: {}", skipped.size(),
                           what, listed(skipped)));
  keep(images, kept);
  if (std::ranges::all_of(images.rows.labels, &std::string::empty)) images.rows.labels.clear();
}

bool holds_slides(const ImageList& images, Slides choice) {
  if (!images.pixels.empty()) {
    if (choice != Slides::always) return false;
    fail("{}: only files can be tiled, so ‹slides=always› cannot be used with images in memory",
         images.schema.origin);
  }
  if (choice != Slides::automatic) return choice == Slides::always;
  const std::vector<Survey> surveys = surveys_of(images);
  const auto first = [&](bool slide) {
    const auto tiled = [](const Survey& x) {
      return x.kind == Kind::slide || x.kind == Kind::slide_part;
    };
    return static_cast<std::size_t>(std::ranges::find(surveys, slide, tiled) - surveys.begin());
  };
  if (std::max(first(false), first(true)) < surveys.size()) {
    if (const auto missing = describe_missing(images)) throw InputError(*missing);
    fail(
        "{}: {} is a slide, and {} is not. Keep them apart, or say how to read both with "
        "‹slides=always› or ‹slides=never›",
        images.schema.origin, images.rows.id(first(true)), images.rows.id(first(false)));
  }
  return first(true) < surveys.size();
}

void survey_images(ImageList& images, const ImageOptions& options, const Tick& tick) {
  options.validate();
  images.pixel_rules = options.pixel_rules > 0 ? options.pixel_rules : latest_pixel_rules;
  images.surveys = surveys_of(images);
  const bool tiled = holds_slides(images, options.slides);
  const bool tagged = std::ranges::any_of(images.surveys, &Survey::frames);
  if (tagged) take_patients(images);
  if (tiled) return find_tiles(images, options, tick);
  for (std::size_t i = 0; tick && i < images.paths.size(); ++i) tick();
  if (tagged && !options.frame.empty()) choose_frames(images, options.frame);
}

std::size_t pixel_rules_used(const ImageList& images) {
  const bool used = images.slides.empty() && std::ranges::any_of(surveys_of(images), &Survey::deep);
  return used ? images.pixel_rules : 0;
}

std::size_t count_rows(const ImageList& images) {
  std::size_t rows = images.slides.empty() ? images.paths.size() : 0;
  for (const auto& grid : images.slides) rows += grid->corners.size();
  return rows;
}

void refuse_problems(const ImageList& images, std::span<const std::string> problems) {
  std::string lines;
  std::size_t count = 0;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (problems[i].empty()) continue;
    ++count;
    lines += fmt::format("\n  {}: {}", locate(images.schema, images.rows, i), problems[i]);
  }
  if (count > 0) fail("{} of {} images cannot be read:{}", count, problems.size(), lines);
}

}  // namespace coverset
