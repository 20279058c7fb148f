#include "workflow/labelled.h"

#include "base/fail.h"
#include "data/classes.h"
#include "data/provenance.h"
#include "images/headers.h"
#include "input/label_checks.h"

namespace coverset::workflow {
namespace {

/// Takes the user's word for which encoder made stored features, as far as it can be checked.
Encoder adopt_encoder(const Data& data, Schema& schema, const Listener& listener) {
  Encoder encoder = open_encoder(data, Expected{schema.origin, schema.encoder}, listener);
  check_encoder(schema.origin, schema.encoder, encoder.identity(), "this run");
  if (schema.content != Content::features || schema.width != encoder.width()) {
    fail("{}: its {} of width {} are from another encoder than {}", schema.origin,
         name_of(schema.content), schema.width, encoder.identity().name);
  }
  EncoderIdentity adopted = encoder.identity();
  if (schema.encoder) {
    adopted.pixel_rules = schema.encoder->pixel_rules;
    if (!data.precision) adopted.int8 = schema.encoder->int8;
  }
  schema.encoder = std::move(adopted);
  return encoder;
}

std::shared_ptr<const Dataset> read_values(const Data& data, Found found, const EarlyChecks& checks,
                                           const Listener& listener) {
  check_no_device(data, found.schema());
  if (checks.gather && !found.schema().pooled) found.replace_with(checks.gather);
  const Schema& schema = found.schema();
  if (data.prompts.empty()) checks.shape(schema, found.size(), {});
  const bool views_agree =
      !data.views || data.views == schema.encoder.value_or(EncoderIdentity{}).views;
  const bool precision_agrees = !data.precision || !schema.encoder ||
                                (data.precision == Precision::automatic) == schema.encoder->int8;
  if (data.prompts.empty() && data.encoders.empty() && views_agree && precision_agrees)
    return found.whole();

  auto rows =
      std::make_shared<Dataset>(found.held ? Dataset(*found.held) : read_all(*found.stored));
  const Encoder encoder = adopt_encoder(data, rows->schema, listener);
  if (!data.prompts.empty())
    encoder.add_prototypes(prompts_for(data, checks.labels(rows->schema, rows->rows), listener),
                           rows->schema);
  return rows;
}

}  // namespace

std::shared_ptr<const Dataset> read_labelled(const Data& data, const EarlyChecks& checks,
                                             const Listener& listener,
                                             const std::optional<Expected>& expected) {
  ReadOptions reading = data.read;
  reading.per = checks.per;
  Found found = find(data, reading, Use::learn, listener);
  if (found.has_values()) return read_values(data, std::move(found), checks, listener);
  ImageList& images = found.images;
  images.schema.classes = checks.labels(images.schema, labelled_rows(images, reading));
  read_headers(data, images, expected, Use::learn, listener);
  Encoder encoder = prepare_encoder(data, images, expected, listener);
  checks.shape(images.schema, count_rows(images), images.schema.tiled ? Rows() : images.rows);
  return std::make_shared<Dataset>(
      encode_all(std::move(images), std::move(encoder), listener, {}, checks.gather));
}

Dataset read(const Data& data, const Listener& listener) {
  const Found found =
      find(data, data.read, data.read.labelled ? Use::learn : Use::predict, listener);
  if (!found.has_values())
    fail("{}: it lists images, which need an encoder to turn them into features",
         found.schema().origin);
  Dataset rows = found.held ? Dataset(*found.held) : read_all(*found.stored);
  // So that a part of the rows has the same spellings as the whole.
  if (rows.schema.merge_labels) rows.schema.classes = class_names(rows.schema, rows.rows);
  return rows;
}

}  // namespace coverset::workflow
