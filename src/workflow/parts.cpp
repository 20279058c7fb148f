#include "workflow/parts.h"

#include <map>

#include "base/text.h"
#include "base/vectors.h"
#include "coverset/bags.h"
#include "data/rows.h"
#include "encoders/encoder_name.h"
#include "formats/slide_rows.h"
#include "images/headers.h"

namespace coverset::workflow {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t images_a_part = 32;
constexpr std::size_t rows_a_part = 50'000;

/// At least `step` files each, and a bag's files all in one.
std::vector<std::vector<std::size_t>> runs_of(const ImageList& files, std::size_t step,
                                              std::optional<Per> per, bool are_slides) {
  std::map<std::string, std::size_t> run_of_bag;
  std::vector<std::vector<std::size_t>> runs;
  for (std::size_t i = 0; i < files.paths.size(); ++i) {
    std::string bag(per ? bag_of(files.rows, i, *per) : "");
    if (bag.empty() && are_slides && per == Per::group) bag = SlideRows::bare(files, i).group;
    const auto known = run_of_bag.find(group_key(bag));
    if (known == run_of_bag.end() && (runs.empty() || runs.back().size() >= step))
      runs.emplace_back();
    runs[known == run_of_bag.end() ? runs.size() - 1 : known->second].push_back(i);
    if (!bag.empty()) run_of_bag.try_emplace(group_key(bag), runs.size() - 1);
  }
  return runs;
}

std::vector<Data> parts_of(const Data& data, const ImageList& files, bool tiled, std::size_t step,
                           std::optional<Per> per) {
  Data part = data;
  part.given = {};
  part.images.slides = tiled ? Slides::always : Slides::never;
  for (std::string& name : part.encoders) {
    if (EncoderName(name).is_folder) name = fs::absolute(name);
  }
  std::vector<Data> parts;
  for (const std::vector<std::size_t>& chosen : runs_of(files, step, per, step == 1)) {
    ImageList own{.schema = files.schema,
                  .rows = select(files.rows, chosen),
                  .paths = pick(files.paths, chosen),
                  .frames = pick(files.frames, chosen),
                  .pixel_rules = files.pixel_rules,
                  .pixels = pick(files.pixels, chosen)};
    own.rows.first = chosen[0];
    for (fs::path& path : own.paths) {
      if (!path.empty()) path = fs::absolute(path);
    }
    part.input = std::move(own);
    parts.push_back(part);
  }
  return parts;
}

}  // namespace

std::vector<Data> divide_images(const Data& data, ImageList images,
                                const std::optional<Expected>& expected, Use use,
                                const Listener& listener, std::optional<Per> per) {
  if (holds_slides(images, data.images.slides)) {
    mind_repeat(RepeatedIds().find(images.schema, images.rows), use, listener);
    return parts_of(data, images, true, 1, per);
  }
  read_headers(data, images, expected, use, listener);
  return parts_of(data, images, false, images_a_part, per);
}

std::vector<Data> divide_h5(const Data& data, const ImageList& files, std::optional<Per> per) {
  return parts_of(data, files, false, 1, per);
}

std::vector<Data> divide_values(RowSource& rows) {
  std::vector<Data> parts;
  for (Rows some; (some = rows.read(rows_a_part)).size() > 0;)
    parts.push_back(
        {.input = std::make_shared<const Dataset>(Dataset{rows.schema(), std::move(some)})});
  return parts;
}

}  // namespace coverset::workflow
