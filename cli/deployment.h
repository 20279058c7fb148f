#pragma once

#include <memory>

#include "commands.h"
#include "coverset/predictor.h"

namespace coverset::cli {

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
