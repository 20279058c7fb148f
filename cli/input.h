#pragma once

#include <memory>
#include <optional>

#include "commands.h"
#include "coverset/images.h"
#include "coverset/predictor.h"

// From the data and encoder arguments to rows.
namespace coverset::cli {

/// Lists the images, and prints the warnings.
ImageList find_images(const Arguments& arguments);

/// Opens the encoder, and embeds any prompts into the list's schema, for its `classes`.
Encoder prepare_encoder(const Arguments& arguments, ImageList& images);

/// Checks that every image can be read before any is encoded. Both passes show progress.
std::unique_ptr<RowSource> encode_all(const Arguments& arguments, ImageList images, Encoder encoder,
                                      std::vector<CopyPlan> copies = {});

/// A predictor, and how to make its sets. Prints what a reader of those sets must know.
struct Deployment {
  explicit Deployment(const Arguments& arguments);

  /// The data argument, checked against the predictor. Images' labels are checked on request,
  /// before any is encoded.
  std::unique_ptr<RowSource> open(const Arguments& arguments, bool labelled) const;

  void warn_of_new_sources(std::size_t rows) const;

  Predictor predictor;
  Alpha alpha;
  SetRule rule;
  PredictOptions options;
};

}  // namespace coverset::cli
