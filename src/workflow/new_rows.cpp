#include "workflow/new_rows.h"

#include <algorithm>

#include "base/fail.h"
#include "coverset/threads.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/provenance.h"
#include "evaluation/partition.h"
#include "images/headers.h"
#include "images/thumbnail.h"
#include "workflow/encoding.h"
#include "workflow/listening.h"
#include "workflow/tile_maps.h"

namespace coverset::workflow {
namespace {

void forecast_refits(const Predictor& predictor, std::size_t rows, const Listener& listener) {
  const auto seconds = listener.forecast ? predictor.seconds_per_row() : std::nullopt;
  if (!seconds) return;
  const auto threads =
      static_cast<double>(std::clamp<std::size_t>(rows, 1, ThreadLimit::current()));
  listener.forecast(
      fmt::format("refitting for each of {} rows and {} labels", rows, predictor.classes().size()),
      static_cast<double>(rows) * *seconds / threads);
}

/// So that a wrong column of labels is refused before any image is encoded.
void check_some_are_known(const Schema& schema, const Rows& rows, const Summary& summary) {
  const NameIndex known(summary.named_classes());
  const bool has_findings = !summary.findings.empty();
  if (std::ranges::any_of(rows.labels, [&](const std::string& label) {
        return has_findings ? unknown_finding(label, known).empty() : known.find(label).has_value();
      }))
    return;
  has_findings ? static_cast<void>(marks_of(schema, rows, summary.findings))
               : static_cast<void>(label_indices(schema, rows, summary.classes));
}

}  // namespace

Needs needs_of(const Deployment& deployed, Needs::Labels labels) {
  const Summary& summary = deployed.predictor().summary();
  // New images may lie in folders that are not patients', but a pattern finds only patients.
  const bool groups_count =
      labels != Needs::Labels::ignored || summary.options.per || summary.group_by != "folder";
  return {.labels = labels,
          .every_file = false,
          .shares_options = deployed.explains(),
          .per = summary.options.per,
          .pool = summary.options.pool,
          .origin = deployed.options().origin,
          .content = summary.content,
          .width = summary.width,
          .has_blocks = !summary.blocks.empty(),
          .columns = summary.provenance.columns,
          .classes = summary.named_classes(),
          .findings = !summary.findings.empty(),
          .group_by = groups_count ? std::string_view(summary.group_by) : "",
          .encoder = summary.encoder ? &*summary.encoder : nullptr,
          .tiling = summary.provenance.tiling};
}

NewRows::NewRows(const Predictor& predictor, const Data& data, const Needs& needs, Wanted wanted,
                 const Listener& listener)
    : Intake(open_data(data, needs, listener)) {
  const Summary& summary = predictor.summary();
  const bool needs_pictures = wanted.reporting == Reporting::with_thumbnails;
  if (needs.per && needs_pictures)
    fail<OptionError>("an answer is for a whole {}, so ‹thumbnails› has no one image to show",
                      name_of(*needs.per));
  if (values) {
    if (needs_pictures)
      fail("{}: it holds no images, so ‹thumbnails› has none to show", schema().origin);
    if (!data.encoders.empty() && !data.is_piece && !needs.shares_options)
      check_encoder(schema().origin, schema().encoder,
                    open_encoder(data, needs, listener).identity(), "this run");
    if (!needs.per) tick_ = stage(listener, "predicting", values->size());
  } else {
    if (needs.reads_labels()) {
      check_some_are_known(images.schema, labelled_rows(images, data, needs), summary);
    }
    const bool are_files = images.frames.empty() && images.pixels.empty() &&
                           !std::holds_alternative<ImageList>(data.input);
    read_headers(data, images, needs, listener);
    if (are_files && !needs.per && !images.schema.tiled && data.images.frame != "all")
      files = images.paths;
    check_subgroups(images.schema, images.rows, needs.by);
    if (images.schema.tiled && !needs.tiling && !data.mpp) {
      tell(listener, "unknown-scale",
           "the predictor does not say at what scale its images were taken. The guarantee holds "
           "only if the tiles are at the same scale; ‹mpp› and ‹tile› set the tiles' scale and "
           "size"_marked);
    }
    if (needs_pictures || (wanted.pictures && !needs.per))
      thumbnails = [list = images](std::size_t row) { return thumbnail(list, row); };
    Encoder encoder = open_encoder(data, needs, listener);
    Tick tick = stage(listener, "encoding", count_rows(images));
    values = encode_images(std::move(images), std::move(encoder), std::move(tick));
  }
  has_places = schema().tiled;
  if (needs.per && !schema().pooled) {
    Schema as_bags = schema();
    as_bags.pooled = true;
    predictor.check(as_bags);
    TileMapper mapper(predictor, as_bags);
    BatchWatcher watch;
    if (wanted.maps && has_places) watch = [&](const Rows& rows) { mapper.add(rows); };
    values = open_bags(
        pool_rows(*values, summary.options, {needs.reads_labels(), needs.findings}, watch), data,
        needs, listener);
    maps = mapper.finish();
  }
  // A bare array has no way to say which encoder made it.
  if (const auto warning = predictor.check(schema());
      warning && !std::holds_alternative<Array>(data.input))
    tell(listener, "unknown-encoder", *warning);
  forecast_refits(predictor, values->size(), listener);
}

void NewRows::advance(std::size_t rows) const {
  for (std::size_t i = 0; tick_ && i < rows; ++i) tick_();
}

}  // namespace coverset::workflow
