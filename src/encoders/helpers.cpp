#include "encoders/helpers.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/fail.h"
#include "coverset/images.h"

namespace coverset {

namespace {

namespace fs = std::filesystem;

fs::path helper_folder;

/// A bare name is sought on PATH.
fs::path find_helper(const char* name) {
  for (const fs::path& folder : {helper_folder, fs::read_symlink("/proc/self/exe").parent_path()}) {
    if (!folder.empty() && fs::exists(folder / name)) return folder / name;
  }
  return name;
}

/// Empty if there is none.
fs::path users_cache() {
  const auto variable = [](const char* name) {
    const char* const value = ::secure_getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  if (fs::path cache = variable("XDG_CACHE_HOME"); cache.is_absolute()) return cache;
  const fs::path home = variable("HOME");
  return home.is_absolute() ? home / ".cache" : fs::path();
}

constexpr const char* no_cache =
    "there is no cache folder, since neither XDG_CACHE_HOME nor HOME is set";

}  // namespace

void find_helpers_in(const fs::path& folder) { helper_folder = folder; }

bool has_cache_folder() { return !users_cache().empty(); }

fs::path cache_folder() {
  if (!has_cache_folder()) throw Error(no_cache);
  return users_cache() / "coverset";
}

std::optional<std::string> prepare_cache_folder() {
  if (!has_cache_folder()) return no_cache;
  const fs::path folder = cache_folder();
  std::error_code failed;
  if (fs::create_directories(folder, failed)) fs::permissions(folder, fs::perms::owner_all, failed);
  if (::access(folder.c_str(), W_OK) == 0) return std::nullopt;
  return fmt::format(
      "the cache folder {} cannot be written. Set XDG_CACHE_HOME to a folder that can",
      folder.string());
}

void run_helper(Helper helper, const std::string& model, const std::vector<Option>& options,
                const std::string& purpose, HelperStreams streams) {
  if (const auto cause = prepare_cache_folder(); cause && helper == Helper::exporter)
    fail<Error>("{} needs a place for its result, and {}", purpose, *cause);
  const char* const program = helper == Helper::download ? "coverset-download" : "coverset-export";
  std::vector<std::string> arguments{find_helper(program), model};
  for (const auto& [name, value] : options) {
    arguments.push_back("--" + name);
    if (!value.empty()) arguments.push_back(value);
  }
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // coverset's own standard output is for results.
  posix_spawn_file_actions_adddup2(
      &actions, streams.output ? streams.output->descriptor() : STDERR_FILENO, STDOUT_FILENO);
  if (streams.input)
    posix_spawn_file_actions_adddup2(&actions, streams.input->descriptor(), STDIN_FILENO);
  pid_t child = 0;
  const int error = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0 && helper == Helper::download)
    fail<Error>("{} needs {}, which comes with `make build` and with the Python package", purpose,
                program);
  if (error != 0) {
    fail<Error>(
        "{} needs coverset-export. To install it, run `make exporter` in coverset's "
        "source folder or, for a package, install its `export` extra",
        purpose);
  }
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (!WIFEXITED(status) || WEXITSTATUS(status) != 0) {
    fail<Error>("{} failed; {} gives the cause above", purpose, program);
  }
}

}  // namespace coverset
