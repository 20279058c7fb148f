#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "coverset/notices.h"

namespace coverset {

bool has_cache_folder();

/// The user's cache folder for coverset. It may not exist yet. Throws Error if there is none.
std::filesystem::path cache_folder();

/// Creates that for its owner alone. Nothing if it can then be written, and otherwise what to do.
std::optional<std::string> prepare_cache_folder();

struct HelperStreams {
  Spool* input = nullptr;
  Spool* output = nullptr;
};

enum class Helper { download, exporter };

/// Runs coverset-download or coverset-export with no shell. Throws, saying that `purpose` failed,
/// unless it succeeds.
void run_helper(Helper helper, const std::string& model, const std::vector<Option>& options,
                const std::string& purpose, HelperStreams streams = {});

}  // namespace coverset
