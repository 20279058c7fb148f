#pragma once

#include "coverset/deployment.h"
#include "workflow/reading.h"

namespace coverset::workflow {

Needs needs_of(const Deployment& deployed, Needs::Labels labels);

/// What a job wants beside the rows.
struct Wanted {
  Reporting reporting = Reporting::none;
  bool maps = false;
  bool pictures = false;  ///< If there are any. Reporting::with_thumbnails insists on them.
};

/// An input as rows that a predictor can take. Images are encoded as they are read, and bags are
/// pooled at once.
struct NewRows : Intake {
  /// The data and the listener must outlive it.
  NewRows(const Predictor& predictor, const Data& data, const Needs& needs, Wanted wanted,
          const Listener& listener);

  const Schema& schema() const { return values->schema(); }
  /// Is told of each batch that is done. Images count as they are encoded instead.
  void advance(std::size_t rows) const;

  Thumbnailer thumbnails;
  std::vector<std::filesystem::path> files;  ///< If each row is one image that stays on a disk.
  bool has_places = false;                   ///< Before any pooling.
  std::vector<TileMap> maps;

 private:
  Tick tick_;
};

/// Cuts an input into pieces that other processes can read, from any folder: a few images, one
/// slide, or many rows of values.
std::vector<Data> divide_data(const Data& data, Intake intake, const Needs& needs,
                              const Listener& listener, const FitOptions& pooling = {});

}  // namespace coverset::workflow
