#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "fuzz/mutator.h"

namespace coverset::fuzz {

namespace fs = std::filesystem;

struct Kind {
  std::string extension;
  std::function<void(Mutator&, const fs::path&)> write_damaged;
  /// It may throw a coverset::Error, and nothing else.
  std::function<void(const fs::path&)> use;
  std::size_t share = 1;  ///< Of the runs.
};

/// Arrays, predictors, experts and models. It may write in `folder`.
std::vector<Kind> saved_kinds(const fs::path& folder);
/// Workbooks and slides, from those in `samples`, and logs.
std::vector<Kind> document_kinds(const fs::path& samples);
/// The bodies of requests to the server.
std::vector<Kind> request_kinds();

}  // namespace coverset::fuzz
