#include "labelled.h"

#include <fmt/format.h>

#include "console.h"
#include "coverset/error.h"
#include "input.h"

namespace coverset::cli {
namespace {

Dataset read_images(Arguments arguments, ImageList images, const EarlyChecks& checks) {
  check_list(arguments, images);
  images.schema.classes = checks.labels(images.schema, images.rows);
  if (arguments.encoder.empty() && checks.encoder) arguments.encoder = checks.encoder();
  survey(arguments, images);
  check_ids(images.schema, images.rows);
  Encoder encoder = prepare_encoder(arguments, images);
  const std::size_t rows = count_rows(images);
  checks.shape(images.schema, rows, images.schema.tiled ? Rows() : images.rows);
  const Stages stage = progress_stages(arguments);
  check_images(images, stage("checking", images.paths.size()));
  return read_all(*encode_images(std::move(images), std::move(encoder), stage("encoding", rows)));
}

/// Takes the user's word for which encoder made stored features, as far as it can be checked.
Encoder adopt_encoder(const Arguments& arguments, Schema& schema) {
  if (arguments.encoder.empty() && !schema.encoder) {
    throw InputError(schema.origin + ": it names no encoder, so --prompts needs --encoder too");
  }
  Encoder encoder(arguments.encoder.empty() && schema.encoder ? schema.encoder->location
                                                              : arguments.encoder);
  if (schema.content != Content::features || schema.width != encoder.width() ||
      (schema.encoder && !schema.encoder->gives_same_features(encoder.identity()))) {
    throw InputError(fmt::format("{}: its {} of width {} are from another encoder than {}",
                                 schema.origin, name_of(schema.content), schema.width,
                                 encoder.identity().name));
  }
  schema.encoder = encoder.identity();
  return encoder;
}

Dataset read_arrays(const Arguments& arguments, std::unique_ptr<RowSource> source,
                    const EarlyChecks& checks) {
  warn(source->schema().warnings);
  if (arguments.prompts.empty()) checks.shape(source->schema(), source->size(), {});
  Dataset data = read_all(*source);
  if (!arguments.source.empty())
    name_source(data.schema, data.rows, data.rows.size(), arguments.source);
  check_ids(data.schema, data.rows);
  if (arguments.prompts.empty() && arguments.encoder.empty()) return data;

  const Encoder encoder = adopt_encoder(arguments, data.schema);
  if (!arguments.prompts.empty()) {
    const Prompts prompts = read_prompts(arguments.prompts, checks.labels(data.schema, data.rows));
    warn(prompts.warnings);
    encoder.add_prototypes(prompts, data.schema);
  }
  return data;
}

}  // namespace

Dataset read_labelled(const Arguments& arguments, const EarlyChecks& checks) {
  auto [values, images] = open_input(arguments.data, arguments.read);
  return values ? read_arrays(arguments, std::move(values), checks)
                : read_images(arguments, std::move(images), checks);
}

}  // namespace coverset::cli
