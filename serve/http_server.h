#pragma once

#include <httplib.h>

#include <functional>
#include <string>

#include "clients.h"

namespace coverset::serve {

/// What a handler needs beside cpp-httplib's Request.
struct Exchange {
  Client& client;
  std::string content_type = {};  ///< Taken from the request, so that its body comes unparsed.
  bool is_last = false;           ///< The connection ends after the reply.
};

/// cpp-httplib reads the requests and writes the replies. The connections are kept here, since its
/// own pool lets idle ones hold every thread, and it stops at a failed `accept`.
class HttpServer final : public httplib::Server {
 public:
  HttpServer();

  /// Of the request that this thread is handling.
  static Exchange& exchange() { return *current; }

  /// Serves the bound port until SIGTERM or SIGINT, and then finishes the requests in hand. A
  /// second signal ends the process at once.
  void run(const std::function<void()>& announce);

 private:
  void converse(Client& client, int stop) noexcept;
  bool answer(Client& client, bool is_last);

  static inline thread_local Exchange* current = nullptr;
};

}  // namespace coverset::serve
