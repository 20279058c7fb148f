#include <map>

#include "base/text.h"
#include "base/vectors.h"
#include "coverset/bags.h"
#include "data/rows.h"
#include "encoders/encoder_name.h"
#include "formats/slide_rows.h"
#include "images/headers.h"
#include "workflow/new_rows.h"

namespace coverset::workflow {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t images_a_piece = 32;
constexpr std::size_t rows_a_piece = 50'000;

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

std::vector<Data> pieces_of(const Data& data, const ImageList& files, bool tiled, std::size_t step,
                            std::optional<Per> per) {
  Data piece = data;
  piece.is_piece = true;
  piece.given = {};
  piece.read = {.content = data.read.content, .tile = data.read.tile};
  piece.images.slides = tiled ? Slides::always : Slides::never;
  for (std::string& name : piece.encoders) {
    if (EncoderName(name).is_folder) name = fs::absolute(name);
  }
  std::vector<Data> pieces;
  for (const std::vector<std::size_t>& chosen : runs_of(files, step, per, step == 1)) {
    ImageList own = picked(files, chosen);
    own.rows.first = chosen[0];
    for (fs::path& path : own.paths) {
      if (!path.empty()) path = fs::absolute(path);
    }
    piece.input = std::move(own);
    pieces.push_back(piece);
  }
  return pieces;
}

}  // namespace

std::vector<Data> divide_data(const Data& data, Intake intake, const Needs& needs,
                              const Listener& listener, const FitOptions& pooling) {
  ImageList& files = intake.images;
  if (intake.values && !files.paths.empty()) return pieces_of(data, files, false, 1, needs.per);
  // A slide's tissue is left to its piece. The patients are found here, so that a bag stays whole.
  if (!intake.values && holds_slides(files, data.images.slides)) {
    const Data untiled{.read = {.trust_groups = data.read.trust_groups},
                       .images = {.slides = Slides::never, .pixel_rules = data.images.pixel_rules}};
    read_headers(untiled, files, needs, listener);
    return pieces_of(data, files, true, 1, needs.per);
  }
  if (!intake.values) {
    read_headers(data, files, needs, listener);
    return pieces_of(data, files, false, images_a_piece, needs.per);
  }
  std::unique_ptr<RowSource> rows = std::move(intake.values);
  if (needs.per && !rows->schema().pooled)
    rows = open_bags(pool_rows(*rows, pooling, {false, needs.findings}), data, needs, listener);
  std::vector<Data> pieces;
  for (Rows some; (some = rows->read(rows_a_piece)).size() > 0;)
    pieces.push_back(
        {.input = std::make_shared<const Dataset>(Dataset{rows->schema(), std::move(some)}),
         .is_piece = true});
  return pieces;
}

}  // namespace coverset::workflow
