#include "workflow/reading.h"

#include <map>

#include "base/fail.h"
#include "base/overloaded.h"
#include "data/account.h"
#include "data/rows.h"
#include "formats/file_kinds.h"
#include "images/headers.h"
#include "input/labels.h"
#include "workflow/label_origins.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

/// With no group, a slide stands for its patient under its file's name.
void check_slide_names(const ImageList& files) {
  std::map<std::filesystem::path, std::size_t> by_name;
  for (std::size_t i = 0; i < files.paths.size(); ++i) {
    const std::filesystem::path& path = files.paths[i];
    if ((!files.rows.groups.empty() && !files.rows.groups[i].empty()) ||
        !(is_h5(path) || is_tiff(path) || is_scanned_slide(path)))
      continue;
    const std::size_t first = by_name.try_emplace(path.stem(), i).first->second;
    if (first == i) continue;
    fail(
        "{}: {} and {} have the same name and no group, so ‹per=group› cannot tell whose they are. "
        "Give a `group` column or ‹group_by›",
        files.schema.origin, files.rows.id(first), files.rows.id(i));
  }
}

/// Of several inputs, each takes the options that suit it. An option that none takes is refused
/// later.
void keep_suitable(ReadOptions& options, const Listing& listing) {
  const Table* const table = listing.table.get();
  const UsualNames& usual = usual_names();
  const bool has_second = !options.labels.empty() || !options.label_table.empty();
  const auto suits = [&](const std::string& name, std::span<const std::string> instead) {
    if (has_second || name == ReadOptions::none) return true;
    // A table of rows that has no such column at all must not pass without a word.
    return table != nullptr &&
           (column_named(*table, name) || !(listing.stored || find_column(*table, instead)));
  };
  if (options.label_columns.size() == 1 && !suits(options.label_columns[0], usual.labels))
    options.label_columns.clear();
  if (listing.stored && !has_second &&
      !(table && !options.label_columns.empty() && column_named(*table, options.label_columns[0])))
    options.label_columns.clear();
  for (const auto& [field, instead] : {std::pair(&ReadOptions::group_column, &usual.groups),
                                       {&ReadOptions::source_column, &usual.sources},
                                       {&ReadOptions::id_column, &usual.ids},
                                       {&ReadOptions::path_column, &usual.paths}}) {
    if (!suits(options.*field, *instead)) (options.*field).clear();
  }
}

std::function<void(const Notice&)> teller(const Listener& listener) {
  return [&listener](const Notice& notice) { tell(listener, notice.code, notice.text); };
}

}  // namespace

void refuse_image_options(const Data& data, const Schema& schema, bool shared) {
  if (data.device != Device::cpu)
    fail(
        "{}: it holds no images, and ‹device={}› is only for the encoder. The rest runs on the CPU",
        schema.origin, name_of(data.device));
  const ImageOptions& own = data.images;
  for (const auto& [is_set, option] : {std::pair(!own.frame.empty(), "‹frame›"_marked),
                                       {own.slides != Slides::automatic, "‹slides›"_marked},
                                       {own.slide_mpp.has_value(), "‹slide_mpp›"_marked},
                                       {own.tissue != ImageOptions().tissue, "‹tissue›"_marked},
                                       {own.pixel_rules != 0, "‹pixel_rules›"_marked},
                                       {data.read.trust_groups, "‹trust_groups›"_marked},
                                       {data.mpp.has_value(), "‹mpp›"_marked}}) {
    if (is_set && !shared)
      fail("{}: it holds no images, so {} would do nothing. Leave it out", schema.origin, option);
  }
}

Intake open_data(const Data& data, Needs needs, const Listener& listener) {
  data.images.validate();
  if (needs.reads_labels() && !needs.watch_labels)
    needs.watch_labels = [&](const LabelOrigin& found) { mind_label_origin(found, listener); };
  ReadOptions suitable;
  if (needs.shared_use) suitable = data.read;
  Asked asked(needs.shared_use ? suitable : data.read);
  if (needs.shares_options) asked.use(&ReadOptions::tile);
  if (needs.per) asked.use(&ReadOptions::trust_groups);
  Listing listing = std::visit(
      Overloaded{[&](const std::filesystem::path& path) { return list_input(path, asked, needs); },
                 [](const auto& in_memory) { return list_input(in_memory); }},
      data.input);
  if (needs.shared_use) keep_suitable(suitable, listing);
  listing.settled = data.is_piece;
  if (data.is_piece) return take_in(std::move(listing), asked, data.given, needs);
  const auto survey = [&](ImageList& images) {
    skip_non_images(images, data.read, stage(listener, "reading headers", images.paths.size()));
  };
  Intake intake = take_in(std::move(listing), asked, data.given, needs, {teller(listener), survey});
  if (intake.values) refuse_image_options(data, intake.values->schema(), needs.shares_options);
  if (needs.per == Per::group) check_slide_names(intake.images);
  return intake;
}

std::unique_ptr<RowSource> open_bags(Dataset bags, const Data& data, const Needs& needs,
                                     const Listener& listener) {
  static const Given nothing;
  const ReadOptions options{.single_label = data.read.single_label};
  Asked asked(options);
  Listing listing = list_input(std::make_shared<const Dataset>(std::move(bags)));
  listing.settled = true;
  return take_in(std::move(listing), asked, nothing, needs, {teller(listener)}).values;
}

void read_headers(const Data& data, ImageList& images, const Needs& needs,
                  const Listener& listener) {
  if (data.is_piece && data.images.slides == Slides::never) return;
  ImageOptions options = data.images;
  if (options.pixel_rules == 0 && needs.encoder) options.pixel_rules = needs.encoder->pixel_rules;
  Tiling& tiling = options.tiling = needs.tiling.value_or(Tiling{});
  tiling.mpp = data.mpp.value_or(tiling.mpp);
  if (data.read.tile > 0) tiling.pixels = data.read.tile;
  const bool are_slides = holds_slides(images, options.slides);
  survey_images(images, options,
                are_slides ? stage(listener, "finding tissue", images.paths.size()) : Tick());
  tell_each(listener, "input", std::exchange(images.schema.warnings, {}));
  if (are_slides) images.schema.account.unit = "slides";
  RowCounter().add(images.schema.account, images.rows, images.paths.size());
  if (needs.per && !data.is_piece && !data.read.trust_groups) refuse_mixed_bags(images, *needs.per);
  if (are_slides) {
    tell(listener, "tiles",
         fmt::format("{} tiles hold tissue, each {} pixels a side at {} micrometres a pixel",
                     count_rows(images), tiling.pixels, tiling.mpp),
         Severity::note);
  } else if (!needs.shares_options && (data.mpp || data.read.tile > 0 || options.slide_mpp ||
                                       options.tissue != ImageOptions().tissue)) {
    fail(
        "{}: it is not taken as a slide, so ‹mpp›, ‹tile›, ‹slide_mpp› and ‹tissue› would do "
        "nothing. To tile it, give ‹slides=always›",
        images.schema.origin);
  }
  mind_repeat(RepeatedIds().find(images.schema, images.rows), needs, listener.notice);
}

void read_headers_by_file(Data data, ImageList& images, const Listener& listener) {
  data.images = {.frame = "middle", .slides = Slides::never};
  read_headers(data, images, {}, listener);
}

Rows labelled_rows(const ImageList& images, const Data& data, const Needs& needs) {
  Rows rows = images.rows;
  if (!needs.per || rows.labels.empty()) return rows;
  const auto kept = LabelSieve{data.read.single_label || needs.one_class_each()}.sift(rows.labels);
  return select(rows, kept);
}

}  // namespace coverset::workflow
