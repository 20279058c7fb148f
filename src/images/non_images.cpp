// Leaves out the files that come with images, and are not the images that a folder is given for.
#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/account.h"
#include "data/rows.h"
#include "images/masks.h"
#include "images/survey.h"

namespace coverset {
namespace {

std::vector<std::size_t> entries_of(const ImageList& images,
                                    std::initializer_list<Survey::Kind> kinds) {
  std::vector<std::size_t> entries = every_index(images.paths.size());
  std::erase_if(entries, [&](std::size_t i) {
    return std::ranges::count(kinds, images.surveys[i].kind) == 0;
  });
  return entries;
}

/// Warns with their number, the text, the first of their names and the advice.
void point_out(ImageList& images, std::span<const std::size_t> entries, std::string_view text,
               std::string_view advice) {
  std::vector<std::string> names;
  for (const std::size_t i : entries) names.push_back(images.rows.id(i));
  if (!names.empty())
    warn(images.schema, fmt::format("{} {}: {}{}", names.size(), text, listed(names), advice));
}

/// For doubtful files that are read. The options are only for folders.
std::string advice_for(const ImageList& images, std::string_view option) {
  const std::string advice = ". If they are not meant, take them out";
  return images.walked ? fmt::format("{}. If they are, say so with {}", advice, option) : advice;
}

void leave_out(ImageList& images, std::span<const std::size_t> entries, const std::string& plural) {
  if (entries.empty()) return;
  count_left_out(images.schema.account, plural, entries.size());
  keep(images, every_index_but(images.paths.size(), entries));
  if (std::ranges::all_of(images.rows.labels, &std::string::empty)) images.rows.labels.clear();
}

void skip_other_dicom(ImageList& images) {
  using enum Survey::Kind;
  const auto others = entries_of(images, {not_an_image, slide_part});
  constexpr std::string_view what =
      "reports, masks, dose grids or the like, and not images, or are a slide's overviews and "
      "smaller levels";
  if (!others.empty() && others.size() == images.paths.size())
    fail("{}: all its DICOM files are {}", images.schema.origin, what);
  point_out(images, others, fmt::format("DICOM files are skipped, since they are {}", what), "");
  leave_out(images, entries_of(images, {not_an_image}), "non-image DICOM files");
  leave_out(images, entries_of(images, {slide_part}), "slide overviews");
}

void mind_masks(ImageList& images) {
  auto [evident, doubtful] = find_masks(images);
  if (!images.walked) doubtful.insert(doubtful.begin(), evident.begin(), evident.end());
  point_out(images, doubtful, "files look like segmentation masks, and are read as images",
            advice_for(images, "‹keep_masks›"_marked));
  if (!images.walked) return;
  point_out(images, evident, "files are skipped, since they look like segmentation masks",
            ". ‹keep_masks› reads them as images"_marked);
  leave_out(images, evident, "masks");
}

void mind_scouts(ImageList& images) {
  const auto scouts = entries_of(images, {Survey::Kind::scout});
  if (!images.walked || scouts.size() == images.paths.size()) {
    point_out(images, scouts,
              "files are CT or MR scouts (ImageType LOCALIZER), and are read as images",
              advice_for(images, "‹keep_scouts›"_marked));
    return;
  }
  point_out(images, scouts,
            "files are skipped, since they are CT or MR scouts (ImageType LOCALIZER)",
            ". ‹keep_scouts› reads them as images"_marked);
  leave_out(images, scouts, "scout views");
}

}  // namespace

void skip_non_images(ImageList& images, const ReadOptions& options, const Tick& tick) {
  fill_surveys(images, tick);
  if (images.walked) skip_other_dicom(images);  // A file that the user names is meant.
  if (!options.keep_masks) mind_masks(images);
  if (!options.keep_scouts) mind_scouts(images);
}

}  // namespace coverset
