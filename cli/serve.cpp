#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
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
    if (token != nullptr && *token == 0)
      throw OptionError("COVERSET_TOKEN is set, but empty. Give it a token, or unset it");
    return token == nullptr ? "" : token;
  }
  std::string token;
  if (!(std::ifstream(arguments.token_file) >> token))
    throw InputError(arguments.token_file.string() + ": it cannot be read, or holds no token");
  return token;
}

/// A cluster keeps a job's output in a file that anyone can read, and systemd in its journal.
bool make_output_private() {
  struct stat output{};
  if (::fstat(STDOUT_FILENO, &output) != 0) return false;
  if (S_ISSOCK(output.st_mode)) return ::secure_getenv("JOURNAL_STREAM") == nullptr;
  return !S_ISREG(output.st_mode) || (output.st_mode & 044) == 0 ||
         ::fchmod(STDOUT_FILENO, 0600) == 0;
}

std::string new_token() {
  std::array<unsigned char, 24> bytes{};
  if (!make_output_private() || ::getentropy(bytes.data(), bytes.size()) != 0)
    throw OptionError(
        "the page shows patients' data, so the server needs a token, and one that it printed "
        "here would be kept where others can read it. Put a token in the environment variable "
        "COVERSET_TOKEN, or in a file that ‹token_file› names"_marked);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// The server's options, with a token of its own if it shows patients' data and was given none.
struct Access {
  Access(const Arguments& arguments, bool shows_patients) : options(arguments.server) {
    options.token = token_of(arguments);
    has_own_token = options.token.empty() && shows_patients;
    if (has_own_token) options.token = new_token();
    options.reading = arguments.reading;
  }

  void announce(const std::string& url) const {
    // A browser sends no server what follows the #.
    fmt::print("Listening on {}{}\n", url, has_own_token ? "#token=" + options.token : "");
    static_cast<void>(std::fflush(stdout));
  }

  serve::ServerOptions options;
  bool has_own_token = false;
};

}  // namespace

void run_serve(const Arguments& arguments, const Listener& listener) {
  const Access access(arguments, !arguments.explain.empty());
  const auto announce = [&](const std::string& url) {
    access.announce(url);
    if (arguments.quiet) return;
    report_progress(
        "Open that address in a browser, or send requests to its /predict. Ctrl-C stops the "
        "server.");
    if (access.has_own_token)
      report_progress(
          "Whoever has that token can see patients' data. Programs send it in the header "
          "`Authorization: Bearer TOKEN`.");
  };
  serve::serve(access.options, [&] { return deploy(arguments, listener); }, listener, announce);
}

void run_label(const Arguments& arguments, const Listener& listener) {
  LabelOptions options{arguments.classes};
  if (!arguments.alpha.empty()) options.alpha = Alpha::parse(arguments.alpha);
  const Labelling table(arguments.data_at(arguments.data), options, listener);
  const Access access(arguments, true);
  serve::serve_labelling(access.options, table, listener, [&](const std::string& url) {
    access.announce(url);
    if (arguments.quiet) return;
    report_progress(
        "Open that address in a browser. Each label is saved at once, and Ctrl-C stops the "
        "server.\n"
        "Whoever has its token can see the images, and change their labels.");
  });
  const Labelling::Progress progress = table.progress();
  if (arguments.quiet) return;
  report_progress(fmt::format("{} images have no label yet, and {} are marked `{}`.", progress.left,
                              progress.cannot_tell, cannot_tell_label));
}

}  // namespace coverset::cli
