#include <cerrno>
#include <csignal>
#include <cstdio>
#include <optional>
#include <set>
#include <system_error>

#include "commands.h"
#include "console.h"
#include "coverset/error.h"
#include "coverset/formats.h"
#include "coverset/threads.h"

namespace coverset::cli {
namespace {

void check_output_is_new(const std::filesystem::path& output, const Arguments& arguments) {
  std::vector inputs{arguments.data, arguments.predictor, arguments.prompts, arguments.read.labels};
  inputs.insert(inputs.end(), arguments.compared.begin(), arguments.compared.end());
  inputs.insert(inputs.end(), arguments.tests.begin(), arguments.tests.end());
  inputs.insert(inputs.end(), arguments.experts.begin(), arguments.experts.end());
  for (const auto& input : inputs) {
    std::error_code missing;
    if (!std::filesystem::equivalent(output, input, missing)) continue;
    throw OptionError(output.string() + " is an input, and the output would replace it");
  }
}

void check_outputs(const Arguments& arguments) {
  for (const auto& [path, ending] :
       {std::pair(arguments.report, ".html"), std::pair(arguments.suspects, ".csv"),
        std::pair(arguments.held_out, ".npz")}) {
    if (!path.empty() && path.extension() != ending)
      throw OptionError(path.string() + ": its name must end in " + ending);
  }
  std::set<std::filesystem::path> seen;
  for (const auto& output :
       {arguments.output, arguments.held_out, arguments.report, arguments.suspects}) {
    if (output.empty()) continue;
    if (!seen.insert(weakly_canonical(absolute(output))).second)
      throw OptionError(output.string() + ": two outputs name the same file");
    check_output_is_new(output, arguments);
    check_output(output);
  }
}

ExitStatus run(Command command, const Arguments& arguments) {
  std::optional<ThreadLimit> limit;
  if (arguments.threads > 0) limit.emplace(arguments.threads);
  arguments.images.validate();
  check_outputs(arguments);
  const ExitStatus status = command(arguments);
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
  return status;
}

}  // namespace
}  // namespace coverset::cli

int main(int count, char** words) {
  using namespace coverset::cli;
  // A file size limit then fails a write, as a full disk does, and does not kill the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return parse(count, words, run);
  } catch (const coverset::OptionError& error) {
    report_error(error.what());
    return bad_usage;
  } catch (const std::bad_alloc&) {
    report_error("there is not enough memory");
  } catch (const std::exception& error) {
    report_error(error.what());
  }
  return failed;
}
