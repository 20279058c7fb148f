#pragma once

#include <functional>
#include <string>
#include <vector>

#include "coverset/deployment.h"
#include "coverset/labelling.h"

namespace coverset::serve {

struct ServerOptions {
  std::string host = "127.0.0.1";
  int port = 8000;  ///< 0 is any that is free.
  std::string token = {};
  std::vector<std::string> allowed_hosts = {};  ///< More names by which clients may call it.
  Data reading = {};                            ///< For every request: all but its input.
};

/// Answers requests until SIGTERM or SIGINT, and then finishes those in hand. It calls `deploy`
/// once it has its port, and `announce` with its URL once it can answer. The listener hears of
/// failures, and never of a request's content.
void serve(const ServerOptions& options, const std::function<Deployment()>& deploy,
           const Listener& listener, const std::function<void(const std::string& url)>& announce);

/// The same for the page on which a table is labelled. The options must have a token.
void serve_labelling(const ServerOptions& options, const Labelling& table, const Listener& listener,
                     const std::function<void(const std::string& url)>& announce);

}  // namespace coverset::serve
