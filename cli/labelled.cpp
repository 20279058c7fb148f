#include "labelled.h"

#include <fmt/format.h>

#include "console.h"
#include "coverset/error.h"
#include "input.h"

namespace coverset::cli {
namespace {

Dataset read_images(const Arguments& arguments, const EarlyChecks& checks) {
  ImageList images = find_images(arguments);
  images.schema.classes = checks.labels(images.schema, images.rows);
  Encoder encoder = prepare_encoder(arguments, images);
  checks.shape(images.schema, images.paths.size(), images.rows);
  return read_all(*encode_all(arguments, std::move(images), std::move(encoder)));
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

Dataset read_arrays(const Arguments& arguments, const EarlyChecks& checks) {
  const auto source = open_dataset(arguments.data);
  warn(source->schema().warnings);
  if (arguments.prompts.empty()) checks.shape(source->schema(), source->size(), {});
  Dataset data = read_all(*source);
  if (!arguments.source.empty())
    name_source(data.schema, data.rows, data.rows.size(), arguments.source);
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
  return (names_images(arguments.data) ? read_images : read_arrays)(arguments, checks);
}

}  // namespace coverset::cli
