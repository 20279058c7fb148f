#pragma once

#include "coverset/deployment.h"
#include "workflow/found.h"

namespace coverset::workflow {

/// What a job needs beside the rows.
struct Wanted {
  Reporting reporting = Reporting::none;
  bool maps = false;
  bool pictures = false;  ///< If there are any. Reporting::with_thumbnails insists on them.
};

/// An input as rows that a predictor can take. Images are encoded as they are read, and bags are
/// pooled at once.
class NewRows {
 public:
  /// The listener must outlive it.
  NewRows(const Deployment& deployed, const Data& data, Use use, Wanted wanted,
          const Listener& listener);

  const Schema& schema() const { return found_.schema(); }
  std::size_t size() const { return found_.size(); }
  RowSource& stream();
  std::shared_ptr<const Dataset> whole() { return found_.whole(); }

  /// Is told of each batch that is done. Images count as they are encoded instead.
  void advance(std::size_t rows) const;

  Thumbnailer thumbnails;
  bool has_places = false;  ///< Before any pooling.
  std::vector<TileMap> maps;

 private:
  Found found_;
  std::optional<DatasetSource> in_memory_;
  Tick tick_;
};

std::vector<Data> divide_for(const Deployment& deployed, const Data& data,
                             const Listener& listener);

}  // namespace coverset::workflow
