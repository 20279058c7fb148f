// What can be learnt of images before they are encoded: patients, frames, tissue and damage.
#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/rows.h"
#include "formats/file_kinds.h"
#include "formats/slide_rows.h"
#include "images/dicom/dicom.h"
#include "images/for_each_image.h"
#include "images/headers.h"
#include "images/tiles.h"
#include "input/file_list.h"

namespace coverset {
namespace {

using Headers = std::vector<std::optional<DicomHeader>>;

void warn(ImageList& images, const std::string& text) {
  images.schema.warnings.push_back(images.schema.origin + ": " + text);
}

/// Each file's patient, as HL7 writes an id with its issuer. An id that some file gives with no
/// issuer could be anyone's, so it is one patient throughout.
std::vector<std::string> patients_of(const Headers& headers) {
  std::set<std::string> bare;
  for (const auto& header : headers) {
    if (header && header->issuer.empty()) bare.insert(group_key(header->patient));
  }
  std::vector<std::string> patients;
  for (const auto& header : headers) {
    patients.push_back(header ? header->patient : "");
    if (header && !bare.contains(group_key(header->patient)))
      patients.back() += "^^^" + header->issuer;
  }
  return patients;
}

/// A manifest's groups stand. Its empty cells, and a folder's images, get the patient.
void take_patients(ImageList& images, const Headers& headers) {
  std::vector<std::string>& groups = images.rows.groups;
  groups.resize(headers.size());
  std::map<std::string, std::string> group_of_patient;
  const std::vector<std::string> patients = patients_of(headers);
  std::size_t taken = 0;
  std::size_t undecoded = 0;
  std::size_t nameless = 0;
  bool parted = false;
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const auto& header = headers[i];
    if (!header) continue;
    if (groups[i].empty()) {
      groups[i] = patients[i];
      if (!header->decoded) ++undecoded;
      ++(groups[i].empty() ? nameless : taken);
    }
    if (header->patient.empty()) continue;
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

void choose_frames(ImageList& images, const Headers& headers, const std::string& choice) {
  std::vector<std::size_t> parents;
  const auto frames_of = [&](std::size_t i) { return headers[i].value_or(DicomHeader{}).frames; };
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const std::size_t frames = frames_of(i);
    const bool every = choice == "all" && frames > 1;
    const auto number = parse_number(choice);
    const std::size_t one =
        number && frames > 1 ? static_cast<std::size_t>(*number) - 1 : frames / 2;
    for (std::size_t frame = every ? 0 : one; frame < (every ? frames : one + 1); ++frame) {
      parents.push_back(i);
      images.frames.emplace_back(frame);
    }
    if (parents.size() > limits::rows)
      fail("{}: it exceeds the limit of {} frames", images.schema.origin, limits::rows);
  }
  if (parents.size() == headers.size()) return;
  images.rows = select(images.rows, parents);
  images.paths = pick(images.paths, parents);
  images.rows.groups.resize(parents.size());
  for (std::size_t i = 0; i < parents.size(); ++i) {
    if (frames_of(parents[i]) == 1) continue;
    if (images.rows.groups[i].empty()) images.rows.groups[i] = images.rows.ids.at(i);
    images.rows.ids.at(i) += fmt::format(":{}", images.frames[i].value_or(0) + 1);
  }
}

void read_dicom_headers(ImageList& images, const ImageOptions& options, const Tick& tick) {
  Headers headers(images.paths.size());
  for_each_image(headers.size(), tick, [&](std::size_t i) {
    if (is_dicom(images.paths[i]))
      headers[i] = read_dicom_header(images.paths[i], images.pixel_rules);
  });
  if (std::ranges::none_of(headers, [](const auto& header) { return header.has_value(); })) return;
  take_patients(images, headers);
  if (!options.frame.empty()) choose_frames(images, headers, options.frame);
}

void find_tiles(ImageList& images, const ImageOptions& options, const Tick& tick) {
  read_dicom_headers(images, {}, {});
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

void skip_non_images(ImageList& images) {
  // A file that the user names is meant.
  if (std::error_code absent; !std::filesystem::is_directory(images.schema.origin, absent)) return;
  std::vector<char> other(images.paths.size());
  for_each_image(other.size(), {}, [&](std::size_t i) {
    const std::filesystem::path& path = images.paths[i];
    other[i] = is_dicom(path) && (is_dicom_non_image(path) || is_lesser_part(path)) ? 1 : 0;
  });
  std::vector<std::size_t> kept;
  std::vector<std::string> skipped;
  for (std::size_t i = 0; i < other.size(); ++i) {
    if (other[i] == 0) kept.push_back(i);
    if (other[i] != 0) skipped.push_back(images.rows.id(i));
  }
  if (skipped.empty()) return;
  constexpr std::string_view what =
      "reports, masks, dose grids or the like, and not images, or are a slide's overviews and "
      "smaller levels";
  if (kept.empty()) fail("{}: all its DICOM files are {}", images.schema.origin, what);
  warn(images, fmt::format("{} DICOM files are skipped, since they are {}: {}", skipped.size(),
                           what, listed(skipped)));
  images.rows = select(images.rows, kept);
  images.paths = pick(images.paths, kept);
  if (std::ranges::all_of(images.rows.labels, &std::string::empty)) images.rows.labels.clear();
}

bool holds_slides(const ImageList& images, Slides choice) {
  if (!images.pixels.empty()) {
    if (choice != Slides::always) return false;
    fail("{}: only files can be tiled, so ‹slides=always› cannot be used with images in memory",
         images.schema.origin);
  }
  if (choice != Slides::automatic) return choice == Slides::always;
  std::vector<char> slide(images.paths.size());
  for_each_image(slide.size(), {},
                 [&](std::size_t i) { slide[i] = is_slide(images.paths[i]) ? 1 : 0; });
  const auto first = [&](char kind) {
    return static_cast<std::size_t>(std::ranges::find(slide, kind) - slide.begin());
  };
  if (std::max(first(0), first(1)) < slide.size()) {
    if (const auto missing = describe_missing(images)) throw InputError(*missing);
    fail(
        "{}: {} is a slide, and {} is not. Keep them apart, or say how to read both with "
        "‹slides=always› or ‹slides=never›",
        images.schema.origin, images.rows.id(first(1)), images.rows.id(first(0)));
  }
  return first(1) < slide.size();
}

void survey_images(ImageList& images, const ImageOptions& options, const Tick& tick) {
  options.validate();
  images.pixel_rules = options.pixel_rules > 0 ? options.pixel_rules : latest_pixel_rules;
  (holds_slides(images, options.slides) ? find_tiles : read_dicom_headers)(images, options, tick);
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
