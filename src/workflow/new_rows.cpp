#include "workflow/new_rows.h"

#include <algorithm>

#include "base/fail.h"
#include "coverset/threads.h"
#include "data/classes.h"
#include "data/findings.h"
#include "images/headers.h"
#include "images/thumbnail.h"
#include "input/label_checks.h"
#include "workflow/listening.h"
#include "workflow/parts.h"
#include "workflow/tile_maps.h"

namespace coverset::workflow {
namespace {

ReadOptions reading_for(const Summary& summary, const Data& data, Use use) {
  ReadOptions reading = data.read;
  reading.labelled = use != Use::predict;
  reading.per = summary.options.per;
  reading.expected_content = summary.content;
  reading.expected_columns = summary.provenance.columns;
  if (reading.labelled || summary.options.per) reading.expected_group_by = summary.group_by;
  reading.expected_classes = summary.named_classes();
  reading.expects_findings = !summary.findings.empty();
  reading.single_label = summary.findings.empty() || reading.single_label;
  reading.expected_width = summary.width;
  return reading;
}

/// Throws InputError unless the predictor can take images at all.
Expected expected_of(const Deployment& deployed, const ImageList& images) {
  const Summary& summary = deployed.predictor().summary();
  if (summary.content != Content::features)
    fail("{}: it names images, and the predictor was fitted on {}", images.schema.origin,
         name_of(summary.content));
  return {deployed.options().origin, summary.encoder, summary.provenance.tiling};
}

Found find_new(const Summary& summary, const Data& data, Use use, const Listener& listener) {
  return find(data, reading_for(summary, data, use), use, listener);
}

BagReading bag_reading(const Summary& summary, Use use) {
  return {.labelled = use != Use::predict, .findings = !summary.findings.empty()};
}

void check_labels(const Summary& summary, const Data& data, const ImageList& images) {
  const Rows rows = labelled_rows(images, reading_for(summary, data, Use::evaluate));
  if (summary.findings.empty()) {
    label_indices(images.schema, rows, summary.classes);
  } else {
    marks_of(images.schema, rows, summary.findings);
  }
}

void forecast_refits(const Predictor& predictor, std::size_t rows, const Listener& listener) {
  const auto seconds = listener.forecast ? predictor.seconds_per_row() : std::nullopt;
  if (!seconds) return;
  const auto threads =
      static_cast<double>(std::clamp<std::size_t>(rows, 1, ThreadLimit::current()));
  listener.forecast(
      fmt::format("refitting for each of {} rows and {} labels", rows, predictor.classes().size()),
      static_cast<double>(rows) * *seconds / threads);
}

}  // namespace

NewRows::NewRows(const Deployment& deployed, const Data& data, Use use, Wanted wanted,
                 const Listener& listener)
    : found_(find_new(deployed.predictor().summary(), data, use, listener)) {
  const Predictor& predictor = deployed.predictor();
  const Summary& summary = predictor.summary();
  const bool needs_pictures = wanted.reporting == Reporting::with_thumbnails;
  if (summary.options.per && needs_pictures)
    fail<OptionError>("an answer is for a whole {}, so ‹thumbnails› has no one image to show",
                      name_of(*summary.options.per));
  if (found_.has_values()) {
    if (needs_pictures)
      fail("{}: it holds no images, so ‹thumbnails› has none to show", schema().origin);
    check_no_device(data, schema());
    if (!summary.options.per) tick_ = stage(listener, "predicting", size());
  } else {
    ImageList images = std::move(found_.images);
    const Expected expected = expected_of(deployed, images);
    if (use == Use::evaluate) check_labels(summary, data, images);
    read_headers(data, images, expected, use, listener);
    if (images.schema.tiled && !expected.tiling && !data.mpp) {
      tell(listener, "unknown-scale",
           "the predictor does not say at what scale its images were taken. The guarantee holds "
           "only if the tiles are at the same scale; ‹mpp› and ‹tile› set the tiles' scale and "
           "size");
    }
    if (needs_pictures || (wanted.pictures && !summary.options.per))
      thumbnails = [images](std::size_t row) { return thumbnail(images, row); };
    Encoder encoder = open_encoder(data, expected, listener);
    Tick tick = stage(listener, "encoding", count_rows(images));
    found_.stored = encode_images(std::move(images), std::move(encoder), std::move(tick));
  }
  has_places = schema().tiled;
  if (summary.options.per && !schema().pooled) {
    Schema as_bags = schema();
    as_bags.pooled = true;
    predictor.check(as_bags);
    TileMapper mapper(predictor, as_bags);
    BatchWatcher watch;
    if (wanted.maps && has_places) watch = [&](const Rows& rows) { mapper.add(rows); };
    found_.replace_with([&](RowSource& rows) {
      Dataset bags = pool_rows(rows, summary.options, bag_reading(summary, use), watch);
      if (use == Use::predict) return bags;
      return labelled_only(bags, reading_for(summary, data, use).single_label, listener);
    });
    maps = mapper.finish();
  }
  if (const auto warning = predictor.check(schema())) tell(listener, "unknown-encoder", *warning);
  forecast_refits(predictor, size(), listener);
}

RowSource& NewRows::stream() {
  return found_.held ? in_memory_.emplace(*found_.held) : *found_.stored;
}

void NewRows::advance(std::size_t rows) const {
  for (std::size_t i = 0; tick_ && i < rows; ++i) tick_();
}

std::vector<Data> divide_for(const Deployment& deployed, const Data& data,
                             const Listener& listener) {
  Found found = find_new(deployed.predictor().summary(), data, Use::predict, listener);
  const Summary& summary = deployed.predictor().summary();
  const std::optional<Per> per = summary.options.per;
  if (!found.has_values()) {
    const Expected expected = expected_of(deployed, found.images);
    return divide_images(data, std::move(found.images), expected, Use::predict, listener, per);
  }
  check_no_device(data, found.schema());
  if (!found.h5_files.paths.empty()) return divide_h5(data, found.h5_files, per);
  if (per && !found.schema().pooled) {
    found.replace_with([&](RowSource& rows) {
      return pool_rows(rows, summary.options, bag_reading(summary, Use::predict));
    });
  }
  if (found.stored) return divide_values(*found.stored);
  DatasetSource rows(*found.held);
  return divide_values(rows);
}

}  // namespace coverset::workflow
