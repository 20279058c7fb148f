#include <fmt/format.h>

#include "console.h"
#include "coverset/error.h"
#include "input.h"
#include "summary_text.h"

namespace coverset::cli {
namespace {

Dataset read_images(const Arguments& arguments, const FitOptions& options) {
  ImageList images = find_images(arguments);
  images.schema.classes = support_classes(images.schema, images.rows);
  options.alpha.resolve(images.schema.classes);
  Encoder encoder = prepare_encoder(arguments, images);
  check_support(images.schema, images.paths.size(), options);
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

Dataset read_arrays(const Arguments& arguments, const FitOptions& options) {
  const auto source = open_dataset(arguments.data);
  warn(source->schema().warnings);
  if (arguments.prompts.empty()) check_support(source->schema(), source->size(), options);
  Dataset support = read_all(*source);
  if (arguments.prompts.empty() && arguments.encoder.empty()) return support;

  const Encoder encoder = adopt_encoder(arguments, support.schema);
  if (!arguments.prompts.empty()) {
    const Prompts prompts =
        read_prompts(arguments.prompts, support_classes(support.schema, support.rows));
    warn(prompts.warnings);
    encoder.add_prototypes(prompts, support.schema);
  }
  return support;
}

}  // namespace

ExitStatus run_fit(const Arguments& arguments) {
  FitOptions options = arguments.fit;
  options.seed = arguments.seed;
  if (!arguments.alpha.empty()) options.alpha = Alpha::parse(arguments.alpha);
  options.validate();

  const auto read = names_images(arguments.data) ? read_images : read_arrays;
  const Predictor predictor = fit(read(arguments, options), options);
  predictor.save(arguments.output);
  warn_of_weaknesses(predictor.summary());
  if (!arguments.quiet) fmt::print("{}", summary_text(predictor.summary()));
  return done;
}

}  // namespace coverset::cli
