#pragma once

#include <functional>
#include <string>
#include <vector>

#include "clients.h"
#include "coverset/deployment.h"
#include "form_body.h"
#include "metrics.h"
#include "turns.h"

namespace coverset::serve {

struct Reply {
  std::string json;
  std::vector<std::string> alarms;  ///< Their codes.
};

/// What the server does, apart from HTTP. It is safe among threads. Work stops once its client has
/// gone.
class Service {
 public:
  /// Opens the encoder, so that the first request does not wait for it.
  Service(Deployment deployed, Data reading, const Listener& listener);

  Reply answer_features(Dataset body, Client& client);
  Reply answer_images(ImageForm& form, Client& client);
  std::string preview(ImageForm& form, Client& client);
  std::string support_picture(std::size_t row, Client& client);

  const Deployment& deployed() const { return deployed_; }
  /// What the page shows of the predictor, as JSON.
  const std::string& about() const { return about_; }

  Metrics metrics;

 private:
  Reply answer(Data& data);
  std::size_t size_of(const ImageList& images) const;

  Deployment deployed_;
  Data reading_;
  std::string about_;
  // Decoded images and large answers take much memory, so no more of each are in hand than there
  // are threads.
  Turns image_turns_;
  Turns feature_turns_;
};

}  // namespace coverset::serve
