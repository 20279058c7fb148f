#pragma once

#include <semaphore>
#include <string>
#include <vector>

#include "coverset/deployment.h"
#include "coverset/uploads.h"
#include "metrics.h"

namespace coverset::serve {

struct Reply {
  std::string json;
  std::vector<std::string> alarms;  ///< Their codes.
};

/// The files of a request, and its `group` and `source`: none, one for all, or one for each file.
struct ImageForm {
  Uploads files;
  std::vector<std::string> groups;
  std::vector<std::string> sources;
};

/// What the server does, apart from HTTP. It is safe among threads.
class Service {
 public:
  /// Opens the encoder, so that the first request does not wait for it.
  Service(Deployment deployed, Data reading, const Listener& listener);

  Reply answer_features(std::string_view body);
  Reply answer_images(ImageForm& form);
  std::string preview(ImageForm& form);
  std::string support_picture(std::size_t row) const { return deployed_.support_picture(row); }

  /// What the page shows of the predictor, as JSON.
  const std::string& about() const { return about_; }

  Metrics metrics;

 private:
  Reply answer(const Data& data);

  Deployment deployed_;
  Data reading_;
  std::string about_;
  /// A decoded image takes much memory, so no more requests hold some than there are threads.
  std::counting_semaphore<> decoders_;
};

}  // namespace coverset::serve
