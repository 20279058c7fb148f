#include "workflow/labelled.h"

#include "base/fail.h"
#include "data/classes.h"
#include "data/provenance.h"
#include "fitting/fit.h"
#include "fitting/support.h"
#include "images/headers.h"

namespace coverset::workflow {
namespace {

/// Takes the user's word for which encoder made stored features, as far as it can be checked.
Encoder adopt_encoder(const Data& data, Schema& schema, const Listener& listener) {
  Encoder encoder = open_encoder(data, needs_encoder(schema.origin, schema.encoder), listener);
  check_encoder(schema.origin, schema.encoder, encoder.identity(), "this run");
  if (schema.content != Content::features || schema.width != encoder.width()) {
    fail("{}: its {} of width {} are from another encoder than {}", schema.origin,
         name_of(schema.content), schema.width, encoder.identity().name);
  }
  EncoderIdentity adopted = encoder.identity();
  if (schema.encoder) {
    adopted.pixel_rules = schema.encoder->pixel_rules;
    if (!data.precision) {
      adopted.int8 = schema.encoder->int8;
      adopted.float16 = schema.encoder->float16;
    }
  }
  schema.encoder = std::move(adopted);
  if (schema.blocks.empty() && data.read.blocks.empty()) schema.blocks = encoder.blocks();
  return encoder;
}

/// Whether the data asks nothing of an encoder that its stored values do not have.
bool needs_no_encoder(const Data& data, const Schema& schema) {
  return data.prompts.empty() && data.encoders.empty() &&
         (!data.views || data.views == schema.encoder.value_or(EncoderIdentity{}).views) &&
         (!data.precision || !schema.encoder ||
          (data.precision == Precision::automatic) == schema.encoder->is_rounded());
}

}  // namespace

Needs needs_encoder(const std::string& origin, const std::optional<EncoderIdentity>& encoder) {
  return {.origin = origin, .encoder = encoder ? &*encoder : nullptr};
}

Dataset read_labelled(const Data& data, const Needs& needs, const EarlyChecks& checks,
                      const Listener& listener, const FitOptions& pooling) {
  return read_labelled(open_data(data, needs, listener), data, needs, checks, listener, pooling);
}

void add_prompts(const Data& data, std::span<const std::string> classes, Schema& schema,
                 const Listener& listener) {
  const Encoder encoder = adopt_encoder(data, schema, listener);
  encoder.add_prototypes(prompts_for(data, classes, listener), schema);
}

Dataset read_labelled(Intake intake, const Data& data, const Needs& needs,
                      const EarlyChecks& checks, const Listener& listener,
                      const FitOptions& pooling) {
  std::unique_ptr<RowSource> values = std::move(intake.values);
  const bool are_stored = values != nullptr;
  if (ImageList& images = intake.images; !are_stored) {
    Rows labelled = labelled_rows(images, data, needs);
    if (Schema uncounted; pooling.cannot_tell == CannotTell::leave_out) {
      uncounted.origin = images.schema.origin;
      leave_out_untold(uncounted, labelled);
    }
    images.schema.classes = checks.labels(images.schema, labelled);
    read_headers(data, images, needs, listener);
    Encoder encoder = prepare_encoder(data, images, needs, listener);
    checks.shape(images.schema, count_rows(images), images.schema.tiled ? Rows() : images.rows);
    values = encode_checked(std::move(images), std::move(encoder), listener);
  }
  if (needs.per && !values->schema().pooled)
    values = open_bags(support_bags(*values, pooling), data, needs, listener);
  if (are_stored && data.prompts.empty()) checks.shape(values->schema(), values->size(), {});
  Dataset rows = read_all(*values);
  if (pooling.cannot_tell == CannotTell::leave_out) leave_out_untold(rows.schema, rows.rows);
  if (!are_stored || needs_no_encoder(data, rows.schema)) return rows;
  if (data.prompts.empty()) {
    adopt_encoder(data, rows.schema, listener);
  } else {
    add_prompts(data, checks.labels(rows.schema, rows.rows), rows.schema, listener);
  }
  return rows;
}

Dataset read(const Data& data, const Listener& listener) {
  const Intake intake = open_data(data, {}, listener);
  if (!intake.values)
    fail("{}: it lists images, which need an encoder to turn them into features",
         intake.images.schema.origin);
  Dataset rows = read_all(*intake.values);
  // So that a part of the rows has the same spellings as the whole.
  if (rows.schema.merge_labels) rows.schema.classes = class_names(rows.schema, rows.rows);
  return rows;
}

}  // namespace coverset::workflow
