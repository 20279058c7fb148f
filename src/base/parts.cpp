#include "base/parts.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/fail.h"

namespace coverset {
namespace {

/// Beside this library and named like it, so that a part of another version is never taken.
std::filesystem::path file_of_part(const Part& part) {
  constexpr std::string_view own_name = "core";
  Dl_info own{};
  ::dladdr(reinterpret_cast<const void*>(&file_of_part), &own);
  std::string path = own.dli_fname;
  return path.replace(path.rfind(own_name), own_name.size(), part.name);
}

}  // namespace

bool is_built(const Part& part) { return std::filesystem::exists(file_of_part(part)); }

void fail_to_load(const Part& part, const char* cause) {
  fail<Error>(
      "coverset cannot {}, since {} cannot be loaded ({}). Run `conda install -c conda-forge {}` "
      "in the environment that coverset was built or installed in. If that brings another "
      "version, build or install coverset again",
      part.purpose, part.libraries, cause, part.packages);
}

const void* load_entries(const Entrance& entrance) {
  const Part& part = entrance.part;
  if (!is_built(part)) {
    fail<Error>(
        "this build of coverset cannot {}, since it was made without {}. The conda package can, "
        "and so can build/bin/coverset after `make build` in coverset's source folder. Its "
        "`coverset embed IMAGES -o features.npz` writes a file that any build reads",
        part.purpose, part.libraries);
  }
  // Never closed, since what it makes, and the exceptions that it throws, point into it.
  void* const library = ::dlopen(file_of_part(part).c_str(), RTLD_LAZY | RTLD_LOCAL);
  const void* const entries = library == nullptr ? nullptr : ::dlsym(library, entrance.symbol);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the text for each thread.
  if (entries == nullptr) fail_to_load(part, ::dlerror());
  return entries;
}

}  // namespace coverset
