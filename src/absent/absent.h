#pragma once

#include <string_view>

#include "base/fail.h"

// Stand-ins for the parts that a build can do without.
namespace coverset {

[[noreturn]] inline void lacks(std::string_view what, std::string_view libraries) {
  fail<Error>(
      "this build of coverset cannot read {}, since it was made without {}. The conda package can, "
      "and so can build/bin/coverset after `make build` in coverset's source folder. Its `coverset "
      "embed IMAGES -o features.npz` writes a file that any build reads",
      what, libraries);
}

}  // namespace coverset
