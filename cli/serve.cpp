#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "console.h"
#include "coverset/error.h"

namespace coverset::cli {
namespace {

/// Never from the command line, which other users of the machine can see.
std::string token_of(const Arguments& arguments) {
  if (arguments.token_file.empty()) {
    const char* const token = ::secure_getenv("COVERSET_TOKEN");
    return token == nullptr ? "" : token;
  }
  std::string token;
  if (!(std::ifstream(arguments.token_file) >> token))
    throw InputError(arguments.token_file.string() + ": it cannot be read, or holds no token");
  return token;
}

}  // namespace

void run_serve(const Arguments& arguments, const Listener& listener) {
  serve::ServerOptions options = arguments.server;
  options.token = token_of(arguments);
  options.reading = arguments.reading;
  const auto announce = [&](const std::string& url) {
    fmt::print("Listening on {}\n", url);
    static_cast<void>(std::fflush(stdout));
    if (!arguments.quiet)
      report_progress(
          "Open that address in a browser, or send requests to its /predict. Ctrl-C stops the "
          "server.");
  };
  serve::serve(options, [&] { return deploy(arguments, listener); }, listener, announce);
}

}  // namespace coverset::cli
