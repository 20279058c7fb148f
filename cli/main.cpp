#include <cerrno>
#include <csignal>
#include <cstdio>
#include <optional>
#include <system_error>

#include "commands.h"
#include "console.h"
#include "coverset/error.h"
#include "coverset/threads.h"
#include "outputs.h"

namespace coverset::cli {
namespace {

ExitStatus run(Command command, const Arguments& arguments) {
  std::optional<ThreadLimit> limit;
  if (arguments.threads > 0) limit.emplace(arguments.threads);
  check_outputs(command, arguments);
  Console console(arguments);
  command(arguments, console.listener());
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
  return console.finish();
}

}  // namespace
}  // namespace coverset::cli

int main(int count, char** words) {
  using namespace coverset::cli;
  // A file size limit then fails a write, as a full disk does, and does not kill the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // A closed pipe, as after `| head`, ends it quietly, even if its parent ignores that signal.
  static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
  try {
    return parse(count, words, run);
  } catch (const coverset::Error& error) {
    const coverset::Notice notice = error.notice();
    report_error(coverset::spelled(notice.text, coverset::as_flag));
    if (notice.code == "bad-option") return bad_usage;
  } catch (const std::filesystem::filesystem_error& error) {
    report_error(coverset::plain_error(error).what());
  } catch (const std::bad_alloc&) {
    report_error("there is not enough memory");
  } catch (const std::exception& error) {
    report_error(error.what());
  }
  return failed;
}
