#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace coverset {

/// What is in and below a folder, without hidden files. Names are relative to it, and sorted.
struct FolderWalk {
  explicit FolderWalk(const std::filesystem::path& root);

  std::vector<std::string> images;
  std::vector<std::string> h5_files;
  std::vector<std::string> other_files;
  std::vector<std::string> folders;  ///< Of the first level.
};

}  // namespace coverset
